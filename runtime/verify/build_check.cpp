#include "runtime/verify/build_check.hpp"

#include "kernels/catalog.hpp"
#include "kernels/edges.hpp"
#include "kernels/rhs_copy.hpp"
#include "runtime/executor.hpp"
#include "runtime/verify/fixture.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

Fault fault_of(const LaunchPlan& plan, bool is_first, ProgramCache& programs, const cl::CommandQueue& queue) {
  Executor executor(plan, programs, queue);
  PackedRhs rhs = executor.allocate_rhs();
  const Fixture::Gemm gemm = [&](runtime::Operands operands) {
    if (!plan.problem.rhs_constant) return executor.enqueue(operands, nullptr);
    executor.pack(operands, rhs);
    operands.b = nullptr;
    executor.enqueue(operands, &rhs);
  };
  Fixture::ResultMemory memory;
  Fixture fixture(plan.problem, queue, memory);
  if (Fault fault = fixture.verify(gemm); fault || !is_first) return fault;
  if (!fixture.inputs_are_intact()) return "A or B was overwritten";
  return plan.takes(Operand::alpha) && plan.takes(Operand::beta) ? fixture.verify_scalars(gemm) : std::nullopt;
}

/// Each way in which a caller may have it run. None if the device has no room for it, as for an image.
std::vector<LaunchPlan> plans_of(const Kernel& kernel, const Problem& problem) try {
  Fixture::bytes_needed(problem, kernel.device());
  std::vector plans{make_plan(kernel, problem)};
  if (is_aligned_by_copy(kernel, problem)) plans.push_back(make_plan(kernel, problem, {}, WeightStorage::in_place));
  return plans;
} catch (const Unsupported&) {
  return {};
}

}  // namespace

void check_build(const Kernel& kernel, const Problem& like, ProgramCache& programs) {
  // The caller's queue may be waiting for an event that the caller sets only later.
  const cl::CommandQueue queue(programs.context(), programs.device());
  bool has_run = false;
  for (const Problem& problem : thorough_problems(kernel, like)) {
    for (const LaunchPlan& plan : plans_of(kernel, problem)) {
      if (const Fault fault = fault_of(plan, !std::exchange(has_run, true), programs, queue)) {
        throw Unsupported("a wrong result on {}: {}", problem.text(), *fault);
      }
    }
  }
  if (!has_run) throw Unsupported("there is no problem on which it could be checked");
}

std::string check_key(const Kernel& kernel, const Problem& like, const ProgramCache& programs) {
  static const std::string kernels = builtin_kernels_digest();
  return digest(fmt::format("{}\n{} {}\n{}", programs.driver(), kernel.device().compute_units, kernels,
                            checks_key(kernel, like)));
}

}  // namespace gemmsmith
