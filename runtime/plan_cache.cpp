#include "runtime/plan_cache.hpp"

#include "runtime/errors.hpp"

namespace gemmsmith::runtime {
namespace {

/// No plan is made for such offsets, so these stand for any.
Layout with_any_offsets(Layout layout) {
  layout.a.offset = layout.b.offset = layout.c.offset = -1;
  return layout;
}

std::int64_t sum_of_offsets(std::int64_t one, std::int64_t other) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(one, other, &sum)) throw InputError("the layout is larger than any buffer");
  return sum;
}

/// With the offsets of the operands in the layout, where any kernel can have them.
Layout whole_layout(const PlanCache::Call& call) {
  Layout layout = call.layout;
  for (const auto& [matrix, offset] : {std::pair(&layout.a, call.operands.offsets.a),
                                       {&layout.b, call.operands.offsets.b},
                                       {&layout.c, call.operands.offsets.c}}) {
    matrix->offset = sum_of_offsets(matrix->offset, offset);
  }
  return layout;
}

}  // namespace

PlanCache::Call PlanCache::Call::in(const Layout& other) const {
  const auto moved = [&](MatrixLayout Layout::*matrix, std::int64_t offset) {
    return sum_of_offsets(sum_of_offsets((layout.*matrix).offset, -(other.*matrix).offset), offset);
  };
  const auto [a, b, c, residual, gate] = operands.offsets;
  Call call{other, operands};
  call.operands.offsets = {moved(&Layout::a, a), moved(&Layout::b, b), moved(&Layout::c, c),
                           moved(&Layout::c, residual), moved(&Layout::c, gate)};
  return call;
}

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
  const bool takes_any_offsets = is_first_choice && plan.takes_any_offsets;
  const Key key{plan.problem, takes_any_offsets ? with_any_offsets(plan.layout) : plan.layout};
  own.plans.insert_or_assign(key, Planned{kernel, std::move(executor), takes_any_offsets});
}

PlanCache::Planned* PlanCache::known_plan(cl_command_queue queue, const Problem& problem, const Layout& layout) {
  const auto own = queues_.find(queue);
  if (own == queues_.end()) return nullptr;
  for (const Layout& wanted : {with_any_offsets(layout), layout}) {
    const auto found = own->second.plans.find({problem, wanted});
    if (found != own->second.plans.end()) return &found->second;
  }
  return nullptr;
}

PlanCache::Planned& PlanCache::plan_for(cl_command_queue queue, const Problem& problem, const Call& given) {
  const Layout layout = whole_layout(given);
  if (Planned* known = known_plan(queue, problem, layout)) return *known;
  const Key key{problem, layout};
  if (const auto found = hopeless_.find(key); found != hopeless_.end()) throw NoChoiceLeft(found->second);
  const cl::CommandQueue retained(queue, true);
  check_queue(retained, context_.state_->programs);
  try {
    Chooser chooser(context_, selector_, last_resort_);
    chooser.settle(
        problem, layout, [&](const LaunchPlan& plan) { OperandCheck(plan).check_all(given.in(layout).operands); },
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
  return *known_plan(queue, problem, layout);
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
    const Operands operands = call.in(planned.executor->layout()).operands;
    try {
      if (!planned.executor->is_on_ordered_queue()) {
        return enqueue_after_latest(queue, *planned.executor, operands, wait_for, done);
      }
      return planned.executor->enqueue(operands, nullptr, wait_for, done);
    } catch (const RefusedLaunch& refusal) {
      const Error error(Error::Kind::opencl, describe(refusal), refusal.err());
      if (!is_fault_of_build(error)) throw;
      context_.state_->verdicts.reject(planned.kernel, problem, error);
      queues_.at(queue).plans.erase(
          {problem, planned.takes_any_offsets ? with_any_offsets(call.layout) : whole_layout(call)});
    }
  }
}

void PlanCache::enqueue(cl_command_queue queue, const Problem& problem, std::span<const Call> calls,
                        std::span<const cl_event> wait_for, cl_event* done) {
  with_public_errors([&] {
    const std::lock_guard lock(mutex_);
    if (calls.size() > 1) {
      for (const Call& call : calls) {
        const Executor& executor = *plan_for(queue, problem, call).executor;
        executor.operand_check().check_all(call.in(executor.layout()).operands);
      }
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
