#include "acl/leaf.hpp"

#include <algorithm>
#include <array>

#include "kernels/catalog.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kAclPrefix = "acl_";
constexpr std::array<std::string_view, 4> kKernelNames{"native", "reshaped_only_rhs", "reshaped",
                                                       "reshaped_only_rhs_mmul"};

const Family& family_of(AclKernel kernel) {
  return Catalog::builtin().at(fmt::format("{}{}", kAclPrefix, name_of(kernel)));
}

bool is_among(std::int64_t value, std::initializer_list<std::int64_t> values) {
  return std::ranges::count(values, value) > 0;
}

AclLeaf leaf_from(AclKernel kernel, const Scope& values) {
  const auto size = [&](const char* name) { return values.contains(name) ? values.at(name) : 1; };
  const auto flag = [&](const char* name) { return values.contains(name) && values.at(name) != 0; };
  return {kernel,
          size("m0"),
          size("n0"),
          size("k0"),
          size("v0"),
          size("h0"),
          flag("interleave_lhs"),
          flag("interleave_rhs"),
          flag("transpose_rhs"),
          flag("export_to_image")};
}

/// By our names. The library describes both sides for every kernel, and our own kernels have parameters besides.
Scope known_values(const Config& config, AclKernel kernel) {
  const auto is_in = [](const Family& family, const std::string& name) {
    return std::ranges::count(family.parameters, name, &Parameter::name) > 0;
  };
  Scope values;
  for (const auto& [given, value] : config.parameters) {
    const std::string name = our_parameter_name(given);
    if (name != "transpose_lhs" && !is_in(family_of(AclKernel::reshaped), name) &&
        !is_in(Catalog::builtin().at(std::string(name_of(kernel))), name)) {
      throw InputError("'{}': Arm Compute Library has no parameter '{}'", config.text, given);
    }
    if (!values.emplace(name, value).second) throw InputError("'{}' gives {} twice", config.text, name);
  }
  return values;
}

}  // namespace

std::string_view name_of(AclKernel kernel) { return kKernelNames.at(static_cast<std::size_t>(kernel)); }

AclLeaf AclLeaf::from_values(AclKernel kernel, const std::vector<std::int64_t>& values) {
  const std::vector<Parameter>& parameters = family_of(kernel).parameters;
  if (values.size() != parameters.size()) {
    throw InputError("expected {} values, and not {}", parameters.size(), values.size());
  }
  const ParameterValues named = family_of(kernel).configure(values).parameters;
  return leaf_from(kernel, {named.begin(), named.end()});
}

Config AclLeaf::config() const {
  return family_of(kernel).complete({{"m0", m0},
                                     {"n0", n0},
                                     {"k0", k0},
                                     {"v0", v0},
                                     {"h0", h0},
                                     {"interleave_lhs", interleave_lhs},
                                     {"interleave_rhs", interleave_rhs},
                                     {"transpose_rhs", transpose_rhs},
                                     {"export_to_image", export_to_image}});
}

bool AclLeaf::exists_in(DataType dtype) const {
  const auto is_vector = [](std::int64_t width) { return is_among(width, {2, 3, 4, 8, 16}); };
  const bool is_float = !is_quantized(dtype);
  if (!acl_type_name(dtype) || m0 < 1 || h0 < 0) return false;
  if (export_to_image && (!is_float || (transpose_rhs ? k0 : n0) % 4 != 0)) return false;
  if (kernel == AclKernel::mmul) {
    return is_float && (n0 == 1 || is_vector(n0)) && (dtype == DataType::f32 || n0 % 2 == 0);
  }
  if (m0 > 8 || !is_vector(n0) || !is_vector(k0)) return false;
  if (kernel == AclKernel::reshaped) return is_float && v0 >= 1 && m0 >= 2 && (transpose_rhs || is_vector(m0));
  return kernel == AclKernel::native || is_float || transpose_rhs;
}

bool is_acl_family(std::string_view family) {
  const auto& all = Catalog::builtin().all();
  const auto known = all.find(std::string(family));
  return known != all.end() && known->second.library == "acl";
}

std::string our_parameter_name(const std::string& name) {
  static const std::map<std::string, std::string> ours{
      {"EXPORTIMAGE", "export_to_image"},     {"EXPORTCLIMAGE", "export_to_image"},
      {"EXPORTTOCLIMAGE", "export_to_image"}, {"EXPORTTOCLIMAGERHS", "export_to_image"},
      {"LHSINTERLEAVE", "interleave_lhs"},    {"RHSINTERLEAVE", "interleave_rhs"},
      {"LHSTRANSPOSE", "transpose_lhs"},      {"RHSTRANSPOSE", "transpose_rhs"}};
  const auto found = ours.find(fmt::to_string(fmt::join(words_of(name), "")));
  return found != ours.end() ? found->second : lower_case(name);
}

std::optional<AclLeaf> acl_leaf(const Config& config, DataType dtype) {
  const std::string_view kind =
      std::string_view(config.family).substr(is_acl_family(config.family) ? kAclPrefix.size() : 0);
  const auto* found = std::ranges::find(kKernelNames, kind);
  if (found == kKernelNames.end()) return std::nullopt;
  const auto kernel = static_cast<AclKernel>(found - kKernelNames.begin());
  Scope given = known_values(config, kernel);
  given.try_emplace("export_to_image", 0);  // a device without images has no use for the column

  std::vector<std::int64_t> values;
  for (const Parameter& parameter : family_of(kernel).parameters) {
    const auto value = given.find(parameter.name);
    if (value == given.end() || (!parameter.name.ends_with('0') && !is_among(value->second, {0, 1}))) {
      return std::nullopt;
    }
    values.push_back(value->second);
  }
  const AclLeaf leaf = AclLeaf::from_values(kernel, values);
  const bool transposes_both_alike = kernel == AclKernel::reshaped && given.contains("transpose_lhs") &&
                                     (given.at("transpose_lhs") != 0) == leaf.transpose_rhs;
  const bool loses_image = given.at("export_to_image") != 0 && !leaf.export_to_image;
  return leaf.exists_in(dtype) && !transposes_both_alike && !loses_image ? std::optional(leaf) : std::nullopt;
}

std::optional<MatMulBlocks> matmul_blocks(const Config& config) {
  Scope given;
  for (const auto& [name, value] : config.parameters) given.emplace(our_parameter_name(name), value);
  const MatMulBlocks blocks{given["m0"], given["n0"], given["k0"], given["export_to_image"]};
  const bool is_whole = given.size() == blocks.size() && std::min({blocks[0], blocks[1], blocks[2]}) > 0;
  return config.family == kMatMulFamily && is_whole ? std::optional(blocks) : std::nullopt;
}

std::optional<std::string_view> acl_type_name(DataType dtype) {
  if (dtype == DataType::f16_acc16) return name_of(DataType::f16);
  if (dtype == DataType::f32 || dtype == DataType::f16 || dtype == DataType::qasymm8) return name_of(dtype);
  return std::nullopt;
}

}  // namespace gemmsmith
