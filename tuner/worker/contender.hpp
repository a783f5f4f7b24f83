// Anything that can be verified and timed on a problem: one of our configurations, or another library.
#pragma once

#include <memory>

#include "gemmsmith/runtime.hpp"
#include "kernels/runtime/opencl.hpp"
#include "kernels/spec/problem.hpp"

namespace gemmsmith {

class Contender {
 public:
  explicit Contender(cl::CommandQueue queue) : queue_(std::move(queue)) {}
  virtual ~Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;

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
  virtual void stand_down() {}
  /// Puts the result into the bound C, for libraries with memory of their own.
  virtual void deliver() {}

 protected:
  cl::CommandQueue& queue() { return queue_; }

 private:
  cl::CommandQueue queue_;
};

/// One of our configurations, run as an application runs it.
std::unique_ptr<Contender> make_runtime_contender(const runtime::Context& context, const cl::CommandQueue& queue,
                                                  const std::string& config, const Problem& problem);

}  // namespace gemmsmith
