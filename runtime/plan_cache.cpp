#include "runtime/plan_cache.hpp"

#include "runtime/context.hpp"
#include "runtime/errors.hpp"

namespace gemmsmith::runtime {

Executor& PlanCache::executor_for(cl_command_queue queue, const Problem& problem, const Layout& layout) {
  if (const auto known = queues_.find(queue); known != queues_.end()) {
    if (const auto found = known->second.plans.find({problem, layout}); found != known->second.plans.end()) {
      return found->second;
    }
  }
  ++plans_;
  Context::State& shared = *context_.state_;
  LaunchPlan plan = shared.plan(selector_.select(problem).config, problem, layout);
  OfQueue& own = queues_[queue];
  const auto entry = own.plans
                         .try_emplace({problem, layout}, std::move(plan), shared.programs,
                                      cl::CommandQueue(queue, true), Scratch::supplied)
                         .first;
  Temporaries& temporaries = entry->second.temporaries();
  try {
    if (temporaries.scratch_bytes() > own.scratch_bytes) {
      own.scratch = cl::Buffer(shared.programs.context(), CL_MEM_READ_WRITE, temporaries.scratch_bytes());
      own.scratch_bytes = temporaries.scratch_bytes();
      for (auto& each : own.plans) each.second.temporaries().use_scratch(own.scratch);
    }
    temporaries.use_scratch(own.scratch);
  } catch (const cl::Error& error) {
    const std::size_t bytes = temporaries.scratch_bytes();
    own.plans.erase(entry);
    throw Unsupported("no room for {} bytes of scratch memory: {}", bytes, describe(error));
  }
  return entry->second;
}

std::size_t PlanCache::scratch_bytes() const {
  std::size_t total = 0;
  for (const auto& entry : queues_) total += entry.second.scratch_bytes;
  return total;
}

void PlanCache::enqueue(cl_command_queue queue, const Problem& problem, std::span<const Call> calls,
                        std::span<const cl_event> wait_for, cl_event* done) {
  // Each offset makes a plan of its own, so some programs never stop adding.
  constexpr std::size_t kMostPlans = 1024;
  // And some make a queue for each piece of work.
  constexpr std::size_t kMostIdleScratch = std::size_t{256} << 20;
  with_public_errors([&] {
    const std::lock_guard lock(mutex_);
    if (plans_ > kMostPlans || (!queues_.contains(queue) && scratch_bytes() > kMostIdleScratch)) {
      queues_.clear();
      plans_ = 0;
    }
    if (calls.size() > 1) {
      for (const Call& call : calls) executor_for(queue, problem, call.layout).check(call.operands);
    }
    for (const Call& call : calls) {
      executor_for(queue, problem, call.layout)
          .enqueue(call.operands, nullptr, std::exchange(wait_for, {}), &call == &calls.back() ? done : nullptr);
    }
  });
}

}  // namespace gemmsmith::runtime
