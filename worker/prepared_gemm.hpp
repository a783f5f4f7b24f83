// Anything that can be verified and timed on a problem: one of our configurations, or another library.
#pragma once

#include <memory>

#include "core/problem.hpp"
#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"
#include "worker/cold_cache.hpp"
#include "worker/timeline.hpp"

namespace gemmsmith {

class PreparedGemm {
 public:
  explicit PreparedGemm(cl::CommandQueue queue) : queue_(std::move(queue)) {}
  virtual ~PreparedGemm() = default;
  PreparedGemm(const PreparedGemm&) = delete;
  PreparedGemm& operator=(const PreparedGemm&) = delete;

  /// Unknown for a library.
  [[nodiscard]] virtual std::optional<std::int32_t> private_bytes() const { return std::nullopt; }

  /// The configuration that a library has chosen by itself, if it tells. Known once it is bound.
  [[nodiscard]] virtual std::string own_choice() const { return ""; }

  /// How far a requantized element may be off. A library that scales in floats rounds some the other way.
  [[nodiscard]] virtual float requantization_slack() const { return 0; }

  /// Takes the operands, which must outlive it, and prepares what an application could: a constant B is packed.
  virtual void bind(const runtime::Operands& operands) = 0;
  [[nodiscard]] virtual bool packs_rhs() const { return false; }
  virtual void pack_rhs() {}

  /// One call on these operands, whose result is in C once the queue has finished. They stay bound.
  void run(const runtime::Operands& operands);

  /// Makes copies of the bound B, in the form that calls read it, until there are so many. The first is B itself.
  virtual void copy_rhs(std::size_t copies, ColdCache& cache) = 0;
  /// One call, with that copy. `done` is null unless the queue's timeline wants the event of its last launch.
  virtual void enqueue(std::size_t copy, cl_event* done) = 0;
  virtual void finish() { queue_.finish(); }

  /// Whether the host is its device, so that there is one clock only.
  [[nodiscard]] virtual bool runs_on_host() const { return false; }
  /// For libraries that reach the device in another way than through the queue.
  virtual Timeline* own_timeline() { return nullptr; }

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
                                                   const std::string& config, const Problem& problem,
                                                   WeightStorage storage = WeightStorage::copied);

}  // namespace gemmsmith
