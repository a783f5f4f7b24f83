// Runs GEMMs that come unannounced, as in BLAS: it makes a plan for each new one, and keeps it.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/executor.hpp"

namespace gemmsmith::runtime {

class PlanCache {
 public:
  PlanCache(Context context, Selector selector) : context_(std::move(context)), selector_(std::move(selector)) {}

  struct Call {
    Layout layout;
    Operands operands;
  };

  /// B must not be constant. Unless the driver fails, it enqueues all of the calls or none. Throws an Error.
  void enqueue(cl_command_queue queue, const Problem& problem, std::span<const Call> calls,
               std::span<const cl_event> wait_for, cl_event* done);

 private:
  /// Its plans share one scratch buffer.
  struct OfQueue {
    std::map<std::pair<Problem, Layout>, Executor> plans;
    cl::Buffer scratch;
    std::size_t scratch_bytes = 0;
  };

  Executor& executor_for(cl_command_queue queue, const Problem& problem, const Layout& layout);

  [[nodiscard]] std::size_t scratch_bytes() const;

  Context context_;
  Selector selector_;
  std::mutex mutex_;
  std::map<cl_command_queue, OfQueue> queues_;  ///< the plans retain their queue, so no other gets its address
  std::size_t plans_ = 0;
};

}  // namespace gemmsmith::runtime
