// oneDNN's verbose mode, which is row-major: "onednn_verbose,exec,cpu,matmul,...,2x640:640x3072,5.3".

#include <algorithm>
#include <map>

#include "support/csv.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"

namespace gemmsmith {
namespace {

std::int64_t product_of(std::initializer_list<std::int64_t> sizes) {
  std::int64_t product = 1;
  for (const std::int64_t size : sizes) {
    product *= size;
    if (product > kMaxDimension) throw InputError("a size is larger than {}", kMaxDimension);
  }
  return product;
}

/// From "wei_f32::blocked:ba:f0", or "wei:f32:a:blocked:ba::f0" in version 3.
struct MemoryDescriptor {
  std::string_view type, tag;

  MemoryDescriptor(std::string_view operands, std::string_view name) {
    for (const std::string_view operand : split(operands, " ")) {
      const std::vector<std::string_view> words = split(operand, "_:");
      if (words.size() < 2 || words[0] != name || words[1] == "undef") continue;
      type = words[1];
      if (const auto kind = std::ranges::find(words, "blocked"); words.end() - kind > 1) tag = kind[1];
    }
  }

  /// The last letter is the dimension that varies fastest. Digits mark a packed form, which has no transpose.
  [[nodiscard]] bool is_in_rows() const {
    return tag.empty() || std::ranges::any_of(tag, is_digit) || tag.back() == std::ranges::max(tag);
  }
};

/// From "6x200x200:6x200x48".
LoggedGemm matmul_of(std::string_view problem) {
  const std::vector<std::string_view> operands = split(problem, ":");
  std::vector<std::string_view> a;
  std::vector<std::string_view> b;
  if (operands.size() >= 2) std::tie(a, b) = std::pair(split(operands[0], "x"), split(operands[1], "x"));
  if (a.size() < 2 || a.size() != b.size()) throw InputError("'{:.40}' is not like 2x640:640x3072", problem);
  LoggedGemm gemm{
      .m = logged_size("m", a[a.size() - 2]), .n = logged_size("n", b.back()), .k = logged_size("k", a.back())};
  for (std::size_t i = 0; i + 2 < a.size(); ++i) {
    const std::int64_t of_b = logged_size("a batch", b[i]);
    gemm.b = product_of({gemm.b, of_b});
    if (of_b == 1) gemm.m = product_of({gemm.m, logged_size("a batch", a[i])});  // they share B
  }
  return gemm;
}

/// From "mb6ic80oc112" or "g2mb1_ic16oc32_ih20oh20kh3sh1dh0ph1_iw20ow20kw3sw1dw0pw1".
LoggedGemm layer_of(std::string_view problem, bool is_convolution) {
  const std::vector<std::string_view> names = split(problem, "0123456789_-");
  const std::vector<std::string_view> numbers = split(problem, "abcdefghijklmnopqrstuvwxyz_-");
  std::map<std::string_view, std::int64_t> sizes;
  for (std::size_t i = 0; i < std::min(names.size(), numbers.size()); ++i) {
    sizes[names[i]] = logged_size(names[i], numbers[i]);
  }
  if (!sizes.contains("ic") || !sizes.contains("oc")) throw InputError("'{:.40}' is not like mb6ic80oc112", problem);
  const auto size = [&](std::string_view name) { return sizes.contains(name) ? sizes.at(name) : 1; };
  if (!is_convolution) return {size("mb"), size("oc"), product_of({size("ic"), size("id"), size("ih"), size("iw")})};
  const std::int64_t groups = std::max<std::int64_t>(size("g"), 1);
  return {product_of({size("mb"), size("od"), size("oh"), size("ow")}), size("oc") / groups,
          product_of({size("ic") / groups, size("kd"), size("kh"), size("kw")}), groups};
}

/// Floats by narrow weights are nearest to our weights in blocks.
std::string type_of(std::string_view source, std::string_view weights) {
  if (source == "u8" && weights == "s8") return "u8s8_per_channel";
  const bool is_compressed =
      source.find('f') != std::string_view::npos && (weights.starts_with('u') || weights.starts_with('s'));
  if (is_compressed) return fmt::format("{}_q{}_0", source == "bf16" ? "f16" : source, weights.substr(1));
  return source == weights || weights.empty() || source.ends_with('8') ? std::string(source)
                                                                       : fmt::format("{} by {}", source, weights);
}

Activation first_post_op(std::string_view attributes) {
  constexpr std::string_view kMark = "attr-post-ops:eltwise_";
  const std::size_t start = attributes.find(kMark);
  const std::vector<std::string_view> steps =
      split(start != std::string_view::npos ? attributes.substr(start + kMark.size()) : "", "+ ");
  static const std::map<std::string_view, Activation> names{
      {"relu", Activation::relu},    {"gelu_erf", Activation::gelu},  {"gelu_tanh", Activation::gelu_tanh},
      {"swish:1", Activation::silu}, {"clip:0:6", Activation::relu6}, {"clip_v2:0:6", Activation::relu6}};
  return !steps.empty() && names.contains(steps[0]) ? names.at(steps[0]) : Activation::none;
}

}  // namespace

std::optional<LoggedCall> parse_onednn_verbose(std::string_view line) {
  const std::size_t start = std::min(line.find("onednn_verbose,"), line.find("dnnl_verbose,"));
  const std::size_t execution = line.find(",exec,", start);
  if (execution == std::string_view::npos || line.substr(0, execution).ends_with(",graph")) return std::nullopt;
  // The engine, the primitive, its implementation, the direction, the operands, attributes, more, and the problem.
  const CsvRow row = read_csv(line.substr(execution + 1), ',').at(0);
  LoggedCall call{std::string(row.field(2))};
  const bool is_matmul = call.routine == "matmul" || call.routine == "gemm_api";
  const bool is_convolution = call.routine == "convolution";
  const bool is_layer = (is_convolution || call.routine == "inner_product") && row.field(4).starts_with("forward");
  if (!is_matmul && !is_layer) return call;

  if (row.fields.size() < 10) throw InputError("the {} ends before its time", call.routine);

  const MemoryDescriptor source(row.field(5), "src");
  const MemoryDescriptor weights(row.field(5), "wei");
  const MemoryDescriptor result(row.field(5), "dst");
  LoggedGemm gemm = is_matmul ? matmul_of(row.field(8)) : layer_of(row.field(8), is_convolution);
  gemm.a_in_rows = !is_matmul || source.is_in_rows();
  gemm.b_in_rows = is_matmul ? weights.is_in_rows() : is_convolution || weights.tag != "ab";  // as [oc,ic]
  gemm.c_in_rows = !is_matmul || result.is_in_rows();
  gemm.has_weights_per_batch = is_convolution;
  gemm.bias = !MemoryDescriptor(row.field(5), "bia").type.empty();
  gemm.activation = first_post_op(row.field(6));
  gemm.float_output = source.type.ends_with('8') && result.type == "f32";
  call.type = type_of(source.type, weights.type);
  call.gemms = {gemm};
  return call;
}

}  // namespace gemmsmith
