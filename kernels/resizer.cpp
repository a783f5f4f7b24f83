#include "kernels/resizer.hpp"

#include <algorithm>
#include <span>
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
  for (const char name : letters_of(range.varying)) scope_[{name}] = range.longest();
}

void Sizes::set_length(std::int64_t length) {
  problem_ = range_.at(length);
  layout_ = layout_at(problem_, given_);
  const Scope of_layout = layout_scope(problem_, layout_);
  for (auto& [name, value] : scope_) value = of_layout.contains(name) ? of_layout.at(name) : length;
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

  const auto add = [&](std::optional<std::size_t> argument, std::span<const Expression> given) {
    for (std::size_t axis = 0; axis < given.size(); ++axis) {
      const Expression formula = given[axis].substitute(fixed);
      if (!plan.runs_in_each_call(launch)) {
        add_invariant(formula, sizes);
      } else if (!formula.constant()) {
        numbers_.push_back({index, argument, axis, formula});
      }
    }
  };
  add(std::nullopt, stage.global);
  // A launch lacks the operands that its problem has no use for, but has every number.
  std::size_t place = 0;
  const auto next_number = [&] {
    while (!is_number(launch.arguments[place])) ++place;
    return place++;
  };
  for (const Argument& argument : stage.arguments) {
    if (const auto* numbers = std::get_if<Numbers>(&argument)) add(next_number(), numbers->values);
  }
}

bool PlanResizer::fits(const Scope& sizes) const {
  return std::ranges::all_of(invariants_, [&](const auto& each) { return each.first.evaluate(sizes) == each.second; });
}

bool PlanResizer::changes_only_arguments() const {
  const auto is_fixed = [](const Room& room) { return room.width.constant() && room.height.constant(); };
  const auto is_argument = [](const Number& number) { return number.argument.has_value(); };
  return invariants_.empty() && std::ranges::all_of(rooms_, is_fixed) && std::ranges::all_of(numbers_, is_argument);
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
