// Runs GEMMs that come unannounced, as in BLAS: it makes a plan for each new one, and keeps it.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/chooser.hpp"
#include "runtime/executor.hpp"

namespace gemmsmith::runtime {

class PlanCache {
 public:
  PlanCache(Context context, Selector selector, LastResort last_resort = LastResort::scalar_family)
      : context_(std::move(context)), selector_(std::move(selector)), last_resort_(last_resort) {}

  struct Call {
    Layout layout;
    Operands operands;

    /// The same call for a plan with `other`, which differs from `layout` in its offsets at most.
    [[nodiscard]] Call in(const Layout& other) const;
  };

  /// On an out-of-order queue too, calls run in the order in which they came, since they share scratch memory.
  /// B must not be constant. Unless the driver fails, it enqueues all of the calls or none. Throws an Error.
  void enqueue(cl_command_queue queue, const Problem& problem, std::span<const Call> calls,
               std::span<const cl_event> wait_for, cl_event* done);

  [[nodiscard]] const Context& context() const { return context_; }

 private:
  using Key = std::pair<Problem, Layout>;

  struct Planned {
    Kernel kernel;
    std::unique_ptr<Executor> executor;
    bool takes_any_offsets;  ///< if so, its key has none
  };

  /// Its plans share one scratch buffer.
  struct OfQueue {
    cl::CommandQueue queue;  ///< retained, so that no other gets its address
    std::map<Key, Planned> plans = {};
    cl::Buffer scratch = {};
    std::size_t scratch_bytes = 0;
    cl::Event latest = {};  ///< of a queue that is out of order
  };

  void enqueue_one(cl_command_queue queue, const Problem& problem, const Call& call, std::span<const cl_event> wait_for,
                   cl_event* done);
  void enqueue_after_latest(cl_command_queue queue, Executor& executor, const Operands& operands,
                            std::span<const cl_event> wait_for, cl_event* done);
  /// Null if there is none yet.
  Planned* known_plan(cl_command_queue queue, const Problem& problem, const Layout& layout);
  /// Nothing is built or allocated for a call whose operands would be refused.
  Planned& plan_for(cl_command_queue queue, const Problem& problem, const Call& given);
  void add(const cl::CommandQueue& queue, const Kernel& kernel, const LaunchPlan& plan, bool is_first_choice);
  /// Starts afresh if it holds too much.
  void make_room(cl_command_queue queue);

  Context context_;
  Selector selector_;
  LastResort last_resort_;
  std::mutex mutex_;
  std::map<cl_command_queue, OfQueue> queues_;
  std::map<Key, NoChoiceLeft> hopeless_;
  std::size_t entries_ = 0;  ///< added to those two since they were empty
};

}  // namespace gemmsmith::runtime
