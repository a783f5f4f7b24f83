#include "kernels/kernel.hpp"

#include <algorithm>
#include <cmath>

#include "core/bounds.hpp"
#include "core/epilogue.hpp"
#include "core/variables.hpp"
#include "kernels/work_group.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

Scope family_scope(const Family& family, const Device& device, DataType dtype) {
  Scope scope = device_scope(device, dtype);
  for (const std::string& name : family.extensions) scope[name] = device.extensions.contains(name) ? 1 : 0;
  return scope;
}

}  // namespace

std::optional<std::string> family_unsupported_reason(const Family& family, const Device& device, DataType dtype,
                                                     const Scope& known) {
  if (!family.dtypes.contains(dtype)) {
    const bool sums_in_half = dtype == DataType::f16 && family.dtypes.contains(DataType::f16_acc16);
    return fmt::format("its manifest does not list {}{}", name_of(dtype),
                       sums_in_half ? "; it adds halves in half precision, which is the type f16_acc16" : "");
  }
  if (auto missing = missing_feature(device); missing && family.library.empty()) return missing;
  if (needs_half_arithmetic(dtype) && !device.half_arithmetic) return "the device has no half arithmetic";
  Scope scope = family_scope(family, device, dtype);
  scope.insert(known.begin(), known.end());
  for (const Rule& rule : family.rules) {
    if (rule.condition.substitute(scope).constant() == 0) return fmt::format("needs {}", rule.text);
  }
  return std::nullopt;
}

std::vector<Config> starts_for(const Family& family, const Device& device, DataType dtype) {
  std::vector<Config> configs;
  for (const Start& start : family.starts) {
    const Config config = family.nearest_allowed(start.config);
    const bool is_new = std::ranges::count(configs, config.text, &Config::text) == 0;
    if (is_new && start.when.holds(Kernel(family, config, device, dtype).scope())) configs.push_back(config);
  }
  return configs;
}

Kernel::Kernel(const Family& family, Config config, const Device& device, DataType dtype)
    : family_(&family),
      config_(std::move(config)),
      device_(&device),
      dtype_(dtype),
      scope_(family_scope(family, device, dtype)) {
  const std::vector<std::int64_t> values = family.values_of(config_);
  for (std::size_t i = 0; i < values.size(); ++i) scope_[family.parameters[i].variable] = values[i];
}

std::optional<std::string> Kernel::unsupported_reason() const {
  if (auto reason = family_unsupported_reason(*family_, *device_, dtype_, scope_)) return reason;
  for (const Stage* stage : stages()) {
    if (!stage->local) continue;
    const Extent size = recommended_work_group(*stage);
    if (*std::min_element(size.begin(), size.end()) < 1) return "the work-group is empty";
    if (stage->local_is_fixed.holds(scope_) &&
        size != shrink_work_group(size, device_->max_work_item_sizes, device_->max_work_group_size)) {
      return fmt::format("the device does not allow a work-group of {}", fmt::join(size, "x"));
    }
  }
  return std::nullopt;
}

Expression Kernel::remaining_condition(const std::vector<Rule>& rules) const {
  Expression all(1);
  for (const Rule& rule : rules) {
    all = both(all, rule.condition.substitute(scope_));
    if (all.constant() == 0) break;
  }
  return all;
}

Expression Kernel::guard() const {
  if (unsupported_reason()) return Expression(0);
  const auto own = family_->guards.find(config_.text);
  return own != family_->guards.end() ? own->second : remaining_condition(family_->rules);
}

Expression Kernel::hint_condition() const { return remaining_condition(family_->hints); }

std::vector<Expression> Kernel::size_defines() const {
  std::vector<Expression> found;
  for (const Stage* stage : stages()) {
    for (const Expression& value : stage->compiled_values()) {
      const Expression left = value.substitute(scope_);
      if (std::ranges::none_of(left.names(), is_size)) continue;
      if (std::ranges::count(found, left.text(), &Expression::text) == 0) found.push_back(left);
    }
  }
  return found;
}

std::set<std::string> Kernel::compiled_sizes() const {
  constexpr std::int64_t kFewValues = 256;  // the remainders of the largest tiles
  std::set<std::string> names;
  for (const Expression& define : size_defines()) {
    const auto range = value_range(define);
    if (!range || range->second >= range->first + kFewValues) names.merge(define.names());
  }
  std::erase_if(names, [](const std::string& name) { return !is_size(name); });
  return names;
}

bool Kernel::takes_plain_copy(const Problem& problem) const {
  if (!problem.rhs_constant || std::ranges::none_of(stages(), &Stage::untransposed_rhs)) return false;
  Problem plain = problem;
  plain.trans_b = false;
  return guard().holds(problem_scope(plain));
}

std::string Kernel::build_key(const Problem& problem) const {
  std::string key = fmt::format("{} {}", family_->name, name_of(dtype_));
  if (has_epilogue(problem)) {
    key += fmt::format(" {} {} {}{}", problem.bias, name_of(problem.activation), problem.residual,
                       problem.gate ? " gate" : "");
  }
  if (problem.trans_b && takes_plain_copy(problem)) key += " untransposed";
  if (family_->builds_for_each_shape) return fmt::format("{} {} {}", key, config_.text, problem.text());
  if (family_->stages.empty()) return fmt::format("{} {} {}", key, config_.text, problem.b > 1);
  Scope scope = problem_scope(problem);
  scope.insert(scope_.begin(), scope_.end());
  for (const Stage* stage : stages()) {
    key += fmt::format("; {} {}", stage->kernel, stage->max_registers.evaluate(scope).value_or(0));
    for (const Expression& value : stage->compiled_values()) {
      key += fmt::format(" {}", value.evaluate(scope).value_or(0));
    }
    if (device_->is_cpu()) key += fmt::format(" {}", fmt::join(recommended_work_group(*stage), "x"));
  }
  return key;
}

std::vector<const Stage*> Kernel::stages() const {
  std::vector<const Stage*> active;
  for (const Stage& stage : family_->stages) {
    if (stage.when.substitute(scope_).constant() != 0) active.push_back(&stage);
  }
  return active;
}

Extent Kernel::recommended_work_group(const Stage& stage) const {
  Extent size{};
  if (!stage.local) return size;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    size[axis] = (*stage.local)[axis].evaluate(scope_).value_or(0);
  }
  return size;
}

/// Packing and reducing stages use one size for all configurations; the stage that multiplies tunes its own.
const Stage* Kernel::main_stage() const {
  auto active = stages();
  std::erase_if(active, [](const Stage* stage) { return stage->is_copy; });
  const auto is_tuned = [](const Stage* stage) {
    return stage->local &&
           std::any_of(stage->local->begin(), stage->local->end(), [](auto& size) { return !size.constant(); });
  };
  const auto tuned = std::find_if(active.rbegin(), active.rend(), is_tuned);
  if (tuned != active.rend()) return *tuned;
  return active.empty() ? nullptr : active.back();
}

Extent Kernel::work_group() const {
  const Stage* stage = main_stage();
  return stage != nullptr ? recommended_work_group(*stage) : Extent{};
}

std::optional<Cut> Kernel::cut() const {
  if (family_->cut) return family_->cut->substitute(scope_);
  if (const auto own = family_->cuts.find(config_.text); own != family_->cuts.end()) return own->second;
  if (main_stage() == nullptr) return std::nullopt;
  const auto groups_for = [&, size = work_group()](const Problem& problem) {
    Scope scope = problem_scope(problem);
    scope.merge(layout_scope(problem, Layout::dense(problem)));
    scope.insert(scope_.begin(), scope_.end());
    double groups = 1;
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      groups *= std::ceil(static_cast<double>(main_stage()->global[axis].evaluate(scope).value_or(1)) /
                          static_cast<double>(std::max<std::int64_t>(size[axis], 1)));
    }
    return std::max(groups, 1.0);
  };
  // A tile is as long as a size has to grow for one more work-group.
  constexpr std::int64_t kLong = 1 << 28;
  const auto tile_along = [&](const Problem& grown) {
    return Expression(std::llround(kLong * groups_for({1, 1, 1}) / groups_for(grown)));
  };
  return Cut{tile_along({kLong, 1, 1}), tile_along({1, kLong, 1})};
}

bool Kernel::work_group_is_fixed() const {
  const Stage* stage = main_stage();
  return stage != nullptr && stage->local_is_fixed.holds(scope_);
}

}  // namespace gemmsmith
