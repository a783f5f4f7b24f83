#include "runtime/plan_cache.hpp"

#include "runtime/errors.hpp"

namespace gemmsmith::runtime {
namespace {

/// No plan is made for such offsets, so these stand for any.
Layout with_any_offsets(Layout layout) {
  layout.a.offset = layout.b.offset = layout.c.offset = -1;
  return layout;
}

}  // namespace

void PlanCache::make_room(cl_command_queue queue) {
  // Some programs never stop adding.
  constexpr std::size_t kMostEntries = 1024;
  // And some make a queue for each piece of work.
  constexpr std::size_t kMostIdleScratch = std::size_t{256} << 20;
  std::size_t scratch_bytes = 0;
  for (const auto& entry : queues_) scratch_bytes += entry.second.scratch_bytes;
  if (++entries_ <= kMostEntries && (queues_.contains(queue) || scratch_bytes <= kMostIdleScratch)) return;
  const auto own = queues_.extract(queue);
  queues_.clear();
  if (own) queues_.emplace(queue, OfQueue{.queue = own.mapped().queue, .latest = own.mapped().latest});
  hopeless_.clear();
  entries_ = 1;
}

void PlanCache::add(const cl::CommandQueue& queue, const Kernel& kernel, const LaunchPlan& plan, bool is_first_choice) {
  ProgramCache& programs = context_.state_->programs;
  auto executor = std::make_unique<Executor>(plan, programs, queue, Scratch::supplied);
  make_room(queue());
  OfQueue& own = queues_.try_emplace(queue(), OfQueue{queue}).first->second;
  if (const std::size_t bytes = executor->scratch_bytes(); bytes > own.scratch_bytes) {
    if (bytes > to_size(kernel.device().max_allocation)) {
      throw Unsupported("no room for {} bytes of scratch memory", bytes);
    }
    own.scratch = cl::Buffer(programs.context(), CL_MEM_READ_WRITE, bytes);
    own.scratch_bytes = bytes;
    for (auto& each : own.plans) each.second.executor->use_scratch(own.scratch);
  }
  executor->use_scratch(own.scratch);
  // A better choice may have been passed over for these offsets alone.
  std::optional<OffsetMover> mover = is_first_choice ? OffsetMover::of(kernel, plan) : std::nullopt;
  const Key key{plan.problem, mover ? with_any_offsets(plan.layout) : plan.layout};
  own.plans.insert_or_assign(key, Planned{kernel, std::move(executor), std::move(mover)});
}

PlanCache::Planned* PlanCache::known_plan(cl_command_queue queue, const Problem& problem, const Layout& layout) {
  const auto own = queues_.find(queue);
  if (own == queues_.end()) return nullptr;
  for (const Layout& wanted : {with_any_offsets(layout), layout}) {
    const auto found = own->second.plans.find({problem, wanted});
    if (found == own->second.plans.end()) continue;
    auto& [kernel, executor, mover] = found->second;
    if (mover && !mover->move_to(layout)) continue;
    if (mover) executor->resize(problem, layout, mover->numbers(), mover->values());
    return &found->second;
  }
  return nullptr;
}

PlanCache::Planned& PlanCache::plan_for(cl_command_queue queue, const Problem& problem, const Call& call) {
  if (Planned* known = known_plan(queue, problem, call.layout)) return *known;
  const Key key{problem, call.layout};
  if (const auto found = hopeless_.find(key); found != hopeless_.end()) throw NoChoiceLeft(found->second);
  const cl::CommandQueue retained(queue, true);
  check_queue(retained, context_.state_->programs);
  try {
    Chooser chooser(context_, selector_, last_resort_);
    chooser.settle(
        problem, call.layout, [&](const LaunchPlan& plan) { OperandCheck(plan).check_all(call.operands); },
        [&](const Kernel& kernel, const LaunchPlan& plan) {
          add(retained, kernel, plan, chooser.passed_over().empty());
        });
  } catch (const NoChoiceLeft& error) {
    if (error.is_final) {
      make_room(queue);
      hopeless_.emplace(key, error);
    }
    throw;
  }
  return *known_plan(queue, problem, call.layout);
}

void PlanCache::enqueue_after_latest(cl_command_queue queue, Executor& executor, const Operands& operands,
                                     std::span<const cl_event> wait_for, cl_event* done) {
  OfQueue& own = queues_.at(queue);
  std::vector<cl_event> earlier(wait_for.begin(), wait_for.end());
  if (own.latest() != nullptr) earlier.push_back(own.latest());
  cl::Event ended;
  try {
    executor.enqueue(operands, nullptr, earlier, &ended());
  } catch (const cl::Error&) {
    own.queue.enqueueMarkerWithWaitList(nullptr, &own.latest);  // some of its launches may run
    throw;
  }
  own.latest = ended;
  if (done != nullptr) *done = std::exchange(ended(), nullptr);
}

void PlanCache::enqueue_one(cl_command_queue queue, const Problem& problem, const Call& call,
                            std::span<const cl_event> wait_for, cl_event* done) {
  for (;;) {
    const Planned& planned = plan_for(queue, problem, call);
    try {
      if (!is_in_order(queue)) return enqueue_after_latest(queue, *planned.executor, call.operands, wait_for, done);
      return planned.executor->enqueue(call.operands, nullptr, wait_for, done);
    } catch (const RefusedLaunch& refusal) {
      const Error error(Error::Kind::opencl, describe(refusal), refusal.err());
      if (!is_fault_of_build(error)) throw;
      context_.state_->verdicts.reject(planned.kernel, problem, error);
      queues_.at(queue).plans.erase({problem, planned.mover ? with_any_offsets(call.layout) : call.layout});
    }
  }
}

void PlanCache::enqueue(cl_command_queue queue, const Problem& problem, std::span<const Call> calls,
                        std::span<const cl_event> wait_for, cl_event* done) {
  with_public_errors([&] {
    const std::lock_guard lock(mutex_);
    if (calls.size() > 1) {
      for (const Call& call : calls) plan_for(queue, problem, call).executor->operand_check().check_all(call.operands);
    }
    for (const Call& call : calls) {
      try {
        enqueue_one(queue, problem, call, std::exchange(wait_for, {}), &call == &calls.back() ? done : nullptr);
      } catch (const NoChoiceLeft& error) {
        if (&call == calls.data()) throw;
        throw Error(Error::Kind::opencl, error.what(), CL_OUT_OF_RESOURCES);  // the earlier calls have run
      }
    }
  });
}

}  // namespace gemmsmith::runtime
