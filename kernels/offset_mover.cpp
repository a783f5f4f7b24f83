#include "kernels/offset_mover.hpp"

#include <algorithm>
#include <utility>

#include "core/variables.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr std::array kOffsetNames{"a_offset", "b_offset", "c_offset"};

bool is_offset(std::string_view name) { return std::ranges::count(kOffsetNames, name) > 0; }

bool has_offset(const Expression& expression) { return std::ranges::any_of(expression.names(), is_offset); }

bool has_movable_arguments(const Stage& stage) {
  static const Scope of_layout = layout_scope({}, {});
  const auto varies = [](const std::string& name) {
    return is_size(name) || (of_layout.contains(name) && !is_offset(name));
  };
  return std::ranges::all_of(stage.arguments, [&](const Argument& argument) {
    const auto* numbers = std::get_if<Numbers>(&argument);
    return numbers == nullptr || std::ranges::none_of(numbers->values, [&](const Expression& value) {
             return has_offset(value) &&
                    (numbers->type == NumberType::local_bytes || std::ranges::any_of(value.names(), varies));
           });
  });
}

}  // namespace

bool takes_any_offsets(const Family& family) {
  std::vector<Expression> others;
  for (const Rule& rule : family.rules) others.push_back(rule.in_any_layout.value_or(rule.condition));
  for (const Temporary& temporary : family.temporaries) {
    others.insert(others.end(), {temporary.width, temporary.height});
  }
  for (const Stage& stage : family.stages) {
    std::ranges::copy(stage.compiled_values(), std::back_inserter(others));
    std::ranges::copy(stage.global, std::back_inserter(others));
    others.push_back(stage.when);
  }
  return std::ranges::count_if(family.passed_names, is_offset) == std::ssize(kOffsetNames) &&
         std::ranges::none_of(others, has_offset) && std::ranges::all_of(family.stages, has_movable_arguments);
}

OffsetMover::OffsetMover(const LaunchPlan& plan) {
  if (!plan.takes_any_offsets) return;
  Scope fixed = plan.scope;
  for (const char* name : kOffsetNames) offsets_.insert(fixed.extract(name));
  for (std::size_t launch = 0; launch < plan.launch_count(); ++launch) {
    if (!plan.runs_in_each_call(plan.launch(launch))) continue;
    for (PlanResizer::Number& number : numbers_in_arguments(plan, launch)) {
      if (!has_offset(number.formula)) continue;
      number.formula = number.formula.substitute(fixed);
      numbers_.push_back(std::move(number));
    }
  }
  values_.resize(numbers_.size());
}

bool OffsetMover::move_by(const LaunchPlan& plan, const Offsets& offsets) {
  const std::array wanted{offsets.a, offsets.b, offsets.c};
  if (wanted == moved_) return false;
  if (!plan.takes_any_offsets) throw Unsupported("the kernels take offsets only in the layout, and not with each call");
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    offsets_.find(kOffsetNames.at(i))->second = plan.scope.find(kOffsetNames.at(i))->second + wanted.at(i);
  }
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    const auto& [launch, argument, axis, formula] = numbers_[i];
    values_[i] = value_of(formula, offsets_);
    const NumberType type = std::get<PlannedNumbers>(plan.launch(launch).arguments[argument.value()]).type;
    if (type == NumberType::int32 && !std::in_range<std::int32_t>(values_[i])) {
      throw Unsupported("{} does not fit an int", formula.text());
    }
  }
  moved_ = wanted;
  return true;
}

}  // namespace gemmsmith
