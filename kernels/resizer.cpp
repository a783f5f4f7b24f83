#include "kernels/resizer.hpp"

#include <algorithm>
#include <utility>

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

Expression is_nonzero(const Expression& value) { return Expression::apply(Op::not_equal, {value, Expression(0)}); }

bool is_number(const PlannedArgument& argument) { return std::holds_alternative<PlannedNumbers>(argument); }

}  // namespace

Layout layout_at(const Problem& problem, const std::optional<Layout>& given) {
  if (given) return *given;
  Layout dense = Layout::dense(problem);
  // They would change with the length, and mean nothing.
  if (problem.b == 1) dense.a.stride = dense.c.stride = 0;
  return dense;
}

Sizes::Sizes(const Range& range, const std::optional<Layout>& layout)
    : range_(range), given_(layout), problem_(range.problem), layout_(layout_at(problem_, layout)) {
  const Problem least = range.at(1);
  const Scope at_least = layout_scope(least, layout_at(least, layout));
  scope_ = layout_scope(problem_, layout_);
  std::erase_if(scope_, [&](const auto& entry) { return at_least.at(entry.first) == entry.second; });
  const Scope of_problem = problem_scope(problem_);
  for (const char name : letters_of(range.varying)) scope_[{name}] = of_problem.at({name});
}

void Sizes::set_length(std::int64_t length) {
  problem_ = range_.at(length);
  layout_ = layout_at(problem_, given_);
  Scope all = layout_scope(problem_, layout_);
  for (const VaryingSize& each : kVaryingSizes) all[{each.name}] = problem_.*each.size;
  for (auto& [name, value] : scope_) value = all.at(name);
}

PlanResizer::PlanResizer(const Kernel& kernel, const LaunchPlan& plan, const Scope& sizes) {
  Scope fixed = plan.scope;
  for (const auto& entry : sizes) fixed.erase(entry.first);
  add_invariant(kernel.guard().substitute(fixed), sizes);
  for (const Rule& rule : kernel.family().rules) {
    if (rule.in_any_layout) add_invariant(is_nonzero(rule.in_any_layout->substitute(fixed)), sizes);
  }
  for (const Stage* stage : kernel.stages()) add_invariant(is_nonzero(stage->when.substitute(fixed)), sizes);
  for (const Temporary& temporary : kernel.family().temporaries) {
    add_invariant(is_nonzero(temporary.width.substitute(fixed)), sizes);
    add_invariant(is_nonzero(temporary.is_image.substitute(fixed)), sizes);
  }
  for (std::size_t index = 0; index < plan.temporaries.size(); ++index) {
    const Temporary* definition = plan.temporaries[index].definition;
    if (definition == nullptr) continue;
    const Room room{index, definition->width.substitute(fixed), definition->height.substitute(fixed)};
    if (plan.is_packed_once(plan.temporaries[index])) {
      for (const Expression& size : {room.width, room.height}) add_invariant(size, sizes);
    } else {
      rooms_.push_back(room);
    }
  }
  for (std::size_t index = 0; index < plan.launch_count(); ++index) add_launch(plan, index, fixed, sizes);
}

void PlanResizer::add_invariant(const Expression& formula, const Scope& sizes) {
  if (!formula.constant()) invariants_.emplace_back(formula, formula.evaluate(sizes));
}

void PlanResizer::add_launch(const LaunchPlan& plan, std::size_t index, const Scope& fixed, const Scope& sizes) {
  const Launch& launch = plan.launch(index);
  const Stage& stage = *launch.stage;
  for (const Expression& value : stage.compiled_values()) add_invariant(value.substitute(fixed), sizes);

  std::vector<Number> all = numbers_in_arguments(plan, index);
  for (std::size_t axis = 0; axis < stage.global.size(); ++axis) {
    all.push_back({index, std::nullopt, axis, stage.global[axis]});
  }
  for (Number& number : all) {
    number.formula = number.formula.substitute(fixed);
    if (!plan.runs_in_each_call(launch)) {
      add_invariant(number.formula, sizes);
    } else if (!number.formula.constant()) {
      numbers_.push_back(std::move(number));
    }
  }
}

std::vector<PlanResizer::Number> numbers_in_arguments(const LaunchPlan& plan, std::size_t index) {
  const Launch& launch = plan.launch(index);
  std::vector<PlanResizer::Number> all;
  // A launch lacks the operands that its problem has no use for, but has every number.
  std::size_t place = 0;
  for (const Argument& argument : launch.stage->arguments) {
    const auto* numbers = std::get_if<Numbers>(&argument);
    if (numbers == nullptr) continue;
    while (!is_number(launch.arguments[place])) ++place;
    for (std::size_t axis = 0; axis < numbers->values.size(); ++axis) {
      all.push_back({index, place, axis, numbers->values[axis]});
    }
    ++place;
  }
  return all;
}

bool PlanResizer::fits(const Scope& sizes) const {
  return std::ranges::all_of(invariants_, [&](const auto& each) { return each.first.evaluate(sizes) == each.second; });
}

void PlanResizer::make_room(LaunchPlan& plan, const Scope& sizes) const {
  for (const Room& room : rooms_) {
    PlannedTemporary& temporary = plan.temporaries[room.temporary];
    const std::int64_t width = value_of(room.width, sizes);
    const std::int64_t height = value_of(room.height, sizes);
    temporary.bytes = std::max(temporary.bytes, temporary.format.bytes_for(width * height));
    if (!temporary.is_image) continue;
    temporary.pixels_wide = std::max(temporary.pixels_wide, width / 4);
    temporary.pixels_high = std::max(temporary.pixels_high, height);
  }
}

void PlanResizer::evaluate(const Scope& sizes, std::vector<std::int64_t>& values) const {
  for (const Number& number : numbers_) values.push_back(value_of(number.formula, sizes));
}

bool PlanResizer::Number::set(LaunchPlan& plan, std::int64_t value) const {
  Launch& own = plan.launch(launch);
  if (!argument) return std::exchange(own.grid.at(axis), value) != value;
  return std::exchange(std::get<PlannedNumbers>(own.arguments[*argument]).values.at(axis), value) != value;
}

}  // namespace gemmsmith
