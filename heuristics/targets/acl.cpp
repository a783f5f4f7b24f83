#include "heuristics/targets/acl.hpp"

#include <algorithm>
#include <regex>

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

bool is_among(std::int64_t value, std::initializer_list<std::int64_t> values) {
  return std::ranges::count(values, value) > 0;
}

bool can_run(const std::string& family, const Scope& given, DataType dtype) {
  const auto value = [&](const char* name) { return given.contains(name) ? given.at(name) : 0; };
  const std::int64_t m0 = value("m0");
  const bool is_transposed = value("transpose_rhs") != 0;
  if (m0 < 1 || m0 > 8 || !is_among(value("n0"), {2, 3, 4, 8, 16}) || !is_among(value("k0"), {2, 3, 4, 8, 16})) {
    return false;
  }
  if (value("export_to_image") != 0 &&
      (is_quantized(dtype) || !is_among(value(is_transposed ? "k0" : "n0"), {4, 8, 16}))) {
    return false;
  }
  if (value("h0") < 0) return false;
  if (family == "native") return is_quantized(dtype);
  if (family == "reshaped_only_rhs") return !is_quantized(dtype) || is_transposed;
  // In `reshaped`, the side that is transposed is the LHS if it is not the RHS.
  return !is_quantized(dtype) && value("v0") >= 1 && m0 >= 2 && (is_transposed || is_among(m0, {2, 3, 4, 8}));
}

std::optional<AclTest> acl_test(const Expression& test) {
  static const std::regex size(R"(([mnkb]) <= (\d+))");
  static const std::regex ratio(R"((?:(\d+) \* )?([mn]) <= (?:(\d+) \* )?([nk]))");
  static const std::regex outputs(R"(m \* n <= (\d+) / b)");
  const std::string text = test.text();
  std::smatch parts;
  const auto number = [&](std::size_t part) { return parts[part].matched ? std::stod(parts[part]) : 1; };
  if (std::regex_match(text, parts, size)) return AclTest{parts[1], number(2)};
  if (std::regex_match(text, parts, outputs)) return AclTest{"workload", (number(1) + 0.5) / 20};
  if (!std::regex_match(text, parts, ratio) || parts[2] == parts[4] || number(1) == 0) return std::nullopt;
  return AclTest{"r_" + parts[2].str() + parts[4].str(), number(3) / number(1)};
}

}  // namespace

std::optional<std::string_view> acl_type_name(DataType dtype) {
  if (dtype == DataType::f16_acc16) return name_of(DataType::f16);
  if (dtype == DataType::f32 || dtype == DataType::f16 || dtype == DataType::qasymm8) return name_of(dtype);
  return std::nullopt;
}

std::optional<AclLeaf> acl_leaf(const Config& config, DataType dtype) {
  static const std::map<std::string, std::vector<const char*>> fields{
      {"native", {"m0", "n0", "k0"}},
      {"reshaped_only_rhs", {"m0", "n0", "k0", "h0", "interleave_rhs", "transpose_rhs", "export_to_image"}},
      {"reshaped",
       {"m0", "n0", "k0", "v0", "h0", "interleave_lhs", "interleave_rhs", "transpose_rhs", "export_to_image"}}};
  Scope given(config.parameters.begin(), config.parameters.end());
  given.try_emplace("export_to_image", 0);  // a device without images has no use for the column
  if (!acl_type_name(dtype) || !fields.contains(config.family) || !can_run(config.family, given, dtype)) {
    return std::nullopt;
  }
  AclLeaf leaf{config.family, {}};
  std::ranges::replace(leaf.kind, '_', '-');
  for (const std::string_view field : fields.at(config.family)) {
    const auto value = given.find(field);
    if (value == given.end() || (!field.ends_with('0') && !is_among(value->second, {0, 1}))) return std::nullopt;
    leaf.values.push_back(value->second);
  }
  return leaf;
}

std::optional<std::vector<AclTest>> acl_tests(const Expression& condition) {
  if (condition.constant() == 1) return std::vector<AclTest>();
  if (condition.op() != Op::logical_and) {
    const auto test = acl_test(condition);
    return test ? std::optional(std::vector{*test}) : std::nullopt;
  }
  auto tests = acl_tests(condition.operands()[0]);
  const auto more = acl_tests(condition.operands()[1]);
  if (!tests || !more) return std::nullopt;
  tests->insert(tests->end(), more->begin(), more->end());
  return tests;
}

const std::vector<Feature>& acl_features() {
  static const std::vector<Feature> features = [] {
    std::vector<Feature> askable = all_features();
    std::erase_if(askable, [](const Feature& feature) { return !acl_test(feature.test(2)); });
    return askable;
  }();
  return features;
}

const KernelChoice& acl_generic_choice() {
  static const KernelChoice choice = KernelChoice::untuned("reshaped_only_rhs");
  return choice;
}

Timings runnable_by_acl(const Timings& timings) {
  std::vector<std::size_t> runnable;
  for (std::size_t config = 0; config < timings.configs.size(); ++config) {
    if (acl_leaf(timings.configs[config], timings.dtype)) runnable.push_back(config);
  }
  Timings kept = timings.with_configs(runnable);
  std::erase_if(kept.families, [](const auto& entry) { return !entry.second.is_tunable(); });
  return kept;
}

std::optional<Expression> acl_guard(const Expression& guard, std::int64_t batches) {
  if (acl_tests(guard)) return guard;
  // What holds for the largest sizes then holds for all smaller ones, unless it asks for a multiple or an exact size.
  if (guard.text().find_first_of("%!>") != std::string::npos || guard.text().find("==") != std::string::npos) {
    return std::nullopt;
  }
  Problem corner{.b = batches};
  if (!guard.holds(problem_scope(corner))) return std::nullopt;
  Expression limits(1);
  for (const auto& [name, size] : {std::pair("k", &corner.k), {"n", &corner.n}, {"m", &corner.m}, {"b", &corner.b}}) {
    for (std::int64_t step = (kMaxDimension + 1) / 2; step > 0; step /= 2) {
      *size += step;
      if (*size > kMaxDimension || !guard.holds(problem_scope(corner))) *size -= step;
    }
    if (*size < kMaxDimension) limits = both(limits, at_most(name, *size));
  }
  return limits;
}

}  // namespace gemmsmith
