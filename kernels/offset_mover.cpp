#include "kernels/offset_mover.hpp"

#include <algorithm>
#include <utility>

namespace gemmsmith {

OffsetMover::OffsetMover(const Kernel& kernel, const LaunchPlan& plan)
    : offsets_{{"a_offset", plan.layout.a.offset},
               {"b_offset", plan.layout.b.offset},
               {"c_offset", plan.layout.c.offset}},
      resizer_(kernel, plan, offsets_),
      block_size_(info(plan.problem.dtype).b.block_size) {}

std::optional<OffsetMover> OffsetMover::of(const Kernel& kernel, const LaunchPlan& plan) {
  OffsetMover mover(kernel, plan);
  const auto is_taken = [&](const auto& offset) { return kernel.family().passed_names.contains(offset.first); };
  if (!mover.resizer_.changes_only_arguments() || !std::ranges::all_of(mover.offsets_, is_taken)) return std::nullopt;
  for (const PlanResizer::Number& number : mover.numbers()) {
    const PlannedArgument& argument = plan.launch(number.launch).arguments[number.argument.value()];
    if (mover.types_.emplace_back(std::get<PlannedNumbers>(argument).type) == NumberType::local_bytes) {
      return std::nullopt;
    }
  }
  mover.values_.resize(mover.types_.size());
  return mover;
}

bool OffsetMover::move_to(const Layout& layout) {
  const auto [a, b, c] = layout;
  if (std::min({a.offset, b.offset, c.offset}) < 0 || b.offset % block_size_ != 0) return false;
  offsets_.at("a_offset") = a.offset;
  offsets_.at("b_offset") = b.offset;
  offsets_.at("c_offset") = c.offset;
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const std::optional<std::int64_t> value = numbers()[index].formula.evaluate(offsets_);
    if (!value || (types_[index] == NumberType::int32 && !std::in_range<std::int32_t>(*value))) return false;
    values_[index] = *value;
  }
  return true;
}

}  // namespace gemmsmith
