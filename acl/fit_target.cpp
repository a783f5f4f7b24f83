#include "acl/fit_target.hpp"

#include <algorithm>

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

bool is_size_among(const Expression& part, std::string_view letters) {
  return part.op() == Op::name && part.name().size() == 1 && letters.find(part.name()) != std::string_view::npos;
}

/// `test` as a comparison of m, n, k or b with a number.
std::optional<NameAndLimit> size_limit(const Expression& test, Op op) {
  const auto found = as_comparison(test, op);
  return found && is_size_among(test.operands()[0], "mnkb") && found->limit >= 0 ? found : std::nullopt;
}

/// One of those sizes with its factor, if `part` is such as `k` or `3 * k`.
std::optional<std::pair<std::string, double>> multiple_of(const Expression& part, std::string_view letters) {
  if (is_size_among(part, letters)) return std::pair(part.name(), 1.0);
  if (part.op() != Op::multiply || !is_size_among(part.operands()[1], letters)) return std::nullopt;
  const std::int64_t factor = part.operands()[0].constant().value_or(-1);
  return factor >= 0 ? std::optional(std::pair(part.operands()[1].name(), static_cast<double>(factor))) : std::nullopt;
}

/// The c of `m * n <= c / b`.
std::optional<std::int64_t> output_limit(const Expression& test) {
  if (test.op() != Op::less_equal) return std::nullopt;
  const Expression& left = test.operands()[0];
  const Expression& right = test.operands()[1];
  const bool is_such = left.op() == Op::multiply && is_size_among(left.operands()[0], "m") &&
                       is_size_among(left.operands()[1], "n") && right.op() == Op::divide &&
                       is_size_among(right.operands()[1], "b");
  return is_such ? right.operands()[0].constant() : std::nullopt;
}

/// Sorts the parts of a conjunction into those that a file can test, lower limits included, and the rest.
void sort_parts(const Expression& condition, Expression& testable, Expression& rest) {
  if (condition.op() == Op::logical_and) {
    for (const Expression& part : condition.operands()) sort_parts(part, testable, rest);
    return;
  }
  const bool is_testable = mlgo_test(condition) || size_limit(condition, Op::greater_equal);
  Expression& side = is_testable ? testable : rest;
  side = both(side, condition);
}

/// A condition within which `guard` holds and that an .mlgo file can test, for as many batches as `batches`; nothing
/// if there is none.
std::optional<Expression> mlgo_guard(const Expression& guard, std::int64_t batches) {
  Expression limits(1);
  Expression rest(1);
  sort_parts(guard, limits, rest);
  // What holds for the largest sizes then holds for all smaller ones, unless it asks for a multiple or an exact size.
  const std::set<Op> ops = rest.ops();
  for (const Op op :
       {Op::remainder, Op::logical_not, Op::greater, Op::greater_equal, Op::equal, Op::not_equal, Op::choose}) {
    if (ops.contains(op)) return std::nullopt;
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

/// Only the configurations that the library can run; and only its own, if they were timed.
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

}  // namespace

const FitTarget& acl_source_target() {
  static const KernelChoice generic = KernelChoice::untuned("reshaped_only_rhs");
  static const FitTarget target{.runnable = [](const Timings& timings) { return runnable_by_acl(timings, false); },
                                .has_only_thresholds = true,
                                .generic = &generic};
  return target;
}

const FitTarget& mlgo_target() {
  static const std::vector<Feature> features = [] {
    std::vector<Feature> askable = all_features();
    std::erase_if(askable, [](const Feature& feature) { return !mlgo_test(feature.test(2)); });
    return askable;
  }();
  static const FitTarget target{.runnable = [](const Timings& timings) { return runnable_by_acl(timings, true); },
                                .narrow = mlgo_guard,
                                .features = &features,
                                .tests_only_sizes = true,
                                .has_only_thresholds = true,
                                .generic = acl_source_target().generic};
  return target;
}

std::optional<MlgoTest> mlgo_test(const Expression& test) {
  if (const auto size = size_limit(test, Op::less_equal)) return MlgoTest{size->name, static_cast<double>(size->limit)};
  if (const auto outputs = output_limit(test)) return MlgoTest{"workload", (static_cast<double>(*outputs) + 0.5) / 20};
  if (test.op() != Op::less && test.op() != Op::less_equal) return std::nullopt;
  const auto left = multiple_of(test.operands()[0], "mn");
  const auto right = multiple_of(test.operands()[1], "nk");
  if (!left || !right || left->first == right->first || left->second == 0) return std::nullopt;
  return MlgoTest{"r_" + left->first + right->first, right->second / left->second, test.op() == Op::less ? "<" : "<="};
}

bool mlgo_can_choose(const AclLeaf& leaf, DataType dtype) {
  return leaf.kernel != AclKernel::mmul && (leaf.kernel != AclKernel::native || is_quantized(dtype));
}

}  // namespace gemmsmith
