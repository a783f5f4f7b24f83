#include "heuristics/acl/limits.hpp"

#include <algorithm>
#include <regex>

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

/// Sorts the parts of a conjunction into those that a file can test, lower limits included, and the rest.
void sort_parts(const Expression& condition, Expression& testable, Expression& rest) {
  if (condition.op() == Op::logical_and) {
    for (const Expression& part : condition.operands()) sort_parts(part, testable, rest);
    return;
  }
  static const std::regex lower_limit(R"([mnkb] >= \d+)");
  Expression& side = mlgo_test(condition) || std::regex_match(condition.text(), lower_limit) ? testable : rest;
  side = both(side, condition);
}

}  // namespace

std::optional<MlgoTest> mlgo_test(const Expression& test) {
  static const std::regex size(R"(([mnkb]) <= (\d+))");
  static const std::regex ratio(R"((?:(\d+) \* )?([mn]) (<=?) (?:(\d+) \* )?([nk]))");
  static const std::regex outputs(R"(m \* n <= (\d+) / b)");
  const std::string text = test.text();
  std::smatch parts;
  const auto number = [&](std::size_t part) { return parts[part].matched ? std::stod(parts[part]) : 1; };
  if (std::regex_match(text, parts, size)) return MlgoTest{parts[1], number(2)};
  if (std::regex_match(text, parts, outputs)) return MlgoTest{"workload", (number(1) + 0.5) / 20};
  if (!std::regex_match(text, parts, ratio) || parts[2] == parts[5] || number(1) == 0) return std::nullopt;
  return MlgoTest{"r_" + parts[2].str() + parts[5].str(), number(4) / number(1), parts[3]};
}

const std::vector<Feature>& mlgo_features() {
  static const std::vector<Feature> features = [] {
    std::vector<Feature> askable = all_features();
    std::erase_if(askable, [](const Feature& feature) { return !mlgo_test(feature.test(2)); });
    return askable;
  }();
  return features;
}

std::optional<Expression> mlgo_guard(const Expression& guard, std::int64_t batches) {
  Expression limits(1);
  Expression rest(1);
  sort_parts(guard, limits, rest);
  // What holds for the largest sizes then holds for all smaller ones, unless it asks for a multiple or an exact size.
  if (rest.text().find_first_of("%!>?") != std::string::npos || rest.text().find("==") != std::string::npos) {
    return std::nullopt;
  }
  Problem corner{.b = batches};
  if (!rest.holds(problem_scope(corner))) return std::nullopt;
  for (const auto& [name, size] : {std::pair("k", &corner.k), {"n", &corner.n}, {"m", &corner.m}, {"b", &corner.b}}) {
    if (!rest.names().contains(name)) continue;
    for (std::int64_t step = (kMaxDimension + 1) / 2; step > 0; step /= 2) {
      *size += step;
      if (*size > kMaxDimension || !rest.holds(problem_scope(corner))) *size -= step;
    }
    if (*size < kMaxDimension) limits = both(limits, at_most(name, *size));
  }
  return limits;
}

bool mlgo_can_choose(const AclLeaf& leaf, DataType dtype) {
  return leaf.kernel != AclKernel::mmul && (leaf.kernel != AclKernel::native || is_quantized(dtype));
}

const KernelChoice& acl_generic_choice(bool of_its_own_kernels) {
  static const std::array choices{KernelChoice::untuned("reshaped_only_rhs"),
                                  KernelChoice::untuned("acl_reshaped_only_rhs")};
  return choices.at(of_its_own_kernels ? 1 : 0);
}

Timings runnable_by_acl(const Timings& timings, bool from_mlgo) {
  // For a B that changes, the library's native kernel reads the leaves of reshaped_only_rhs, and fails on an image.
  const bool has_variable_rhs =
      std::ranges::any_of(timings.shapes, [](const Shape& shape) { return !shape.problem.rhs_constant; });
  const auto is_usable = [&](const AclLeaf& leaf) {
    const bool breaks_native = has_variable_rhs && leaf.kernel == AclKernel::only_rhs && leaf.export_to_image;
    return !from_mlgo || (mlgo_can_choose(leaf, timings.dtype) && !breaks_native);
  };
  const auto is_its_own = [&](std::size_t config) { return is_acl_family(timings.configs[config].family); };
  std::vector<std::size_t> kept;
  for (std::size_t config = 0; config < timings.configs.size(); ++config) {
    const auto leaf = acl_leaf(timings.configs[config], timings.dtype);
    if (leaf && is_usable(*leaf)) kept.push_back(config);
  }
  const bool has_its_own = std::ranges::any_of(kept, is_its_own);
  if (has_its_own) std::erase_if(kept, std::not_fn(is_its_own));
  for (std::size_t config = 0; has_its_own && config < timings.configs.size(); ++config) {
    if (timings.is_baseline(config) && is_its_own(config)) kept.push_back(config);
  }
  Timings runnable = timings.with_configs(kept);
  runnable.checked.clear();  // the library transposes its operands before it asks for a kernel
  std::erase_if(runnable.families, [&](const auto& entry) {
    return std::ranges::count(runnable.configs, entry.first, &Config::family) == 0;
  });
  return runnable;
}

}  // namespace gemmsmith
