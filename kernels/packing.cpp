#include "kernels/packing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"

namespace gemmsmith {

std::string packing_of(const LaunchPlan& plan) {
  const Problem& problem = plan.problem;
  const MatrixLayout& b = plan.layout.b;
  std::string form =
      fmt::format("{} {} {} {} {} {} {} {} {} {}", name_of(problem.dtype), problem.n, problem.k, problem.b,
                  problem.trans_b, b.offset, b.ld, b.stride, plan.reads_plain_rhs(), plan.copied_rhs.has_value());
  for (const Launch& launch : plan.launches) {
    if (!launch.reusable) continue;
    form += fmt::format("\n{} {} {} {}", launch.kernel, launch.program.source, launch.program.options,
                        fmt::join(launch.grid, "x"));
    for (const PlannedArgument& argument : launch.arguments) {
      if (const auto* value = std::get_if<std::int32_t>(&argument)) form += fmt::format(" {}", *value);
      if (const auto* value = std::get_if<std::int64_t>(&argument)) form += fmt::format(" {}", *value);
      if (const auto* value = std::get_if<Extent>(&argument)) form += fmt::format(" {}", fmt::join(*value, ","));
      if (const auto* temporary = std::get_if<TemporaryIndex>(&argument)) {
        form += fmt::format(" {}:{}", temporary->index, plan.temporaries[temporary->index].bytes);
      }
    }
  }
  return digest(form);
}

std::string packing_of(const Kernel& kernel) {
  std::string form;
  const auto add = [&](const Expression& expression) { form += ' ' + expression.substitute(kernel.scope()).text(); };
  for (const Stage* stage : kernel.stages()) {
    if (!stage->reusable) continue;
    form += fmt::format("\n{} {}", stage->kernel, digest(stage->source));
    add(stage->when);
    for (const auto& define : stage->defines) add(define.second);
    std::ranges::for_each(stage->global, add);
    for (const Argument& argument : stage->arguments) {
      if (const auto* integer = std::get_if<IntegerArgument>(&argument)) add(integer->value);
      if (const auto* vector = std::get_if<VectorArgument>(&argument)) std::ranges::for_each(*vector, add);
      if (const auto* used = std::get_if<TemporaryIndex>(&argument)) {
        const Temporary& temporary = kernel.family().temporaries[used->index];
        form += fmt::format(" {}:", used->index);
        for (const Expression& each : {temporary.width, temporary.height, temporary.is_image}) add(each);
      }
    }
  }
  return form.empty() ? form : digest(form);
}

}  // namespace gemmsmith
