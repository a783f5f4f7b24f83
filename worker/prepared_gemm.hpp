// Anything that can be verified and timed on a problem: one of our configurations, or another library.
#pragma once

#include <memory>

#include "core/problem.hpp"
#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"

namespace gemmsmith {

class PreparedGemm {
 public:
  explicit PreparedGemm(cl::CommandQueue queue) : queue_(std::move(queue)) {}
  virtual ~PreparedGemm() = default;
  PreparedGemm(const PreparedGemm&) = delete;
  PreparedGemm& operator=(const PreparedGemm&) = delete;

  /// Takes the operands, which must outlive it, and prepares what an application could: a constant B is packed.
  virtual void bind(const runtime::Operands& operands) = 0;
  [[nodiscard]] virtual bool packs_rhs() const { return false; }
  virtual void pack_rhs() {}

  virtual void enqueue() = 0;
  virtual void finish() { queue_.finish(); }

  // The rest is off the clock.

  /// Before a series of `enqueue`, for libraries with process-wide settings.
  virtual void activate() {}
  /// After one, for libraries whose threads go on spinning.
  virtual void deactivate() {}
  /// Puts the result into the bound C, for libraries with memory of their own.
  virtual void copy_result() {}

 protected:
  cl::CommandQueue& queue() { return queue_; }

 private:
  cl::CommandQueue queue_;
};

/// One of our configurations, run as an application runs it.
std::unique_ptr<PreparedGemm> prepare_with_runtime(const runtime::Context& context, const cl::CommandQueue& queue,
                                                   const std::string& config, const Problem& problem);

}  // namespace gemmsmith
