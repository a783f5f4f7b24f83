#include "runtime/warm_up.hpp"

#include <algorithm>

namespace gemmsmith {
namespace {

/// Equal for launches that run the same machine code. PoCL compiles anew for each work-group, and once more for a grid
/// of 65,535 items or more along some axis.
std::string code_key(std::span<const Launch> launches, bool is_cpu) {
  constexpr std::int64_t kWideGrid = 65535;
  std::string key;
  for (const Launch& launch : launches) {
    const bool is_wide = is_cpu && std::ranges::max(launch.whole_grid()) >= kWideGrid;
    key += fmt::format("{} {}\n", launch.key(), is_wide);
  }
  return key;
}

void run_once(const LaunchPlan& plan, const PackedRhs* rhs, float alpha, ProgramCache& programs,
              const cl::CommandQueue& queue) {
  const Problem& problem = plan.problem;
  const DataTypeInfo& type = info(problem.dtype);
  const auto input_bytes = std::max(type.a.bytes_for(problem.m * problem.k * problem.b),
                                    rhs == nullptr ? type.b.bytes_for(plan.layout.b.stride * problem.b) : 0);
  const auto output_bytes = type.plain_c().bytes_for(problem.m * problem.n * problem.b);
  const auto most_bytes = to_size(std::max(input_bytes, output_bytes));
  if (most_bytes > programs.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) return;
  const cl::Buffer input(programs.context(), CL_MEM_READ_WRITE, most_bytes);
  const cl::Buffer output(programs.context(), CL_MEM_READ_WRITE, to_size(output_bytes));
  Executor(plan, programs, queue)
      .enqueue({.a = input(),
                .b = rhs == nullptr ? input() : nullptr,
                .c = output(),
                .alpha = alpha,
                .bias = problem.bias ? input() : nullptr,
                .residual = problem.residual ? input() : nullptr,
                .gate = problem.gate ? input() : nullptr},
               rhs);
  queue.finish();
}

}  // namespace

void warm_up(const LaunchPlan& plan, const PackedRhs* rhs, ProgramCache& programs, const cl::CommandQueue& queue,
             const LaunchOnce& launch_once) {
  const bool is_cpu = (programs.device().getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
  std::vector<Launch> of_calls = plan.launches;
  std::erase_if(of_calls, [&](const Launch& launch) { return !plan.runs_in_each_call(launch); });
  launch_once(code_key(of_calls, is_cpu), [&] { run_once(plan, rhs, 1, programs, queue); });
  if (!plan.without_product || !plan.takes(Operand::alpha)) return;
  launch_once(code_key({&*plan.without_product, 1}, is_cpu), [&] { run_once(plan, rhs, 0, programs, queue); });
}

}  // namespace gemmsmith
