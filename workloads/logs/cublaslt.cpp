// cuBLASLt's trace: "[Trace][cublasLtMatmul] ... Adesc=[type=R_16F rows=640 cols=3072 ld=640] ...".

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"

namespace gemmsmith {
namespace {

/// What stands in the brackets after a name. It leaves out the attributes that have their default.
class Descriptor {
 public:
  Descriptor(std::string_view line, std::string_view name) {
    const std::size_t start = line.find(fmt::format(" {}=[", name));
    const std::size_t end = line.find(']', start);
    if (end == std::string_view::npos) throw InputError("the call has no {}", name);
    words_ = split(line.substr(start, end - start), " [");
  }

  [[nodiscard]] std::string_view value(std::string_view key, std::string_view usual = "") const {
    for (const std::string_view word : words_) {
      if (word.starts_with(key) && word.substr(key.size()).starts_with('=')) return word.substr(key.size() + 1);
    }
    return usual;
  }

  [[nodiscard]] std::int64_t size(std::string_view key) const { return logged_size(key, value(key)); }
  [[nodiscard]] bool is_in_rows() const { return value("order") == "ORDER_ROW"; }
  [[nodiscard]] bool is_shared() const { return value("stridedBatchOffset", "0") == "0"; }

 private:
  std::vector<std::string_view> words_;
};

}  // namespace

std::optional<LoggedCall> parse_cublaslt_trace(std::string_view line) {
  // At higher levels of logging, the same call also has a line of the kind Api.
  const std::size_t trace = line.find("[Trace][cublasLt");
  if (trace == std::string_view::npos || line.find("Matmul]", trace) == std::string_view::npos) return std::nullopt;
  const Descriptor a(line, "Adesc");
  const Descriptor b(line, "Bdesc");
  const Descriptor d(line, "Ddesc");
  const Descriptor compute(line, "computeDesc");
  const bool trans_a = compute.value("transa", "OP_N") != "OP_N";
  const bool trans_b = compute.value("transb", "OP_N") != "OP_N";
  const auto has_step = [&](std::string_view step) {
    return compute.value("epilogue").find(step) != std::string_view::npos;
  };
  return LoggedCall{"cublasLtMatmul",
                    std::string(a.value("type")),
                    {{.m = d.size("rows"),
                      .n = d.size("cols"),
                      .k = a.size(trans_a ? "rows" : "cols"),
                      .b = logged_size("batchCount", d.value("batchCount", "1")),
                      .a_in_rows = a.is_in_rows() != trans_a,
                      .b_in_rows = b.is_in_rows() != trans_b,
                      .c_in_rows = d.is_in_rows(),
                      .shares_a = a.is_shared(),
                      .shares_b = b.is_shared(),
                      .bias = has_step("_BIAS"),
                      .activation = has_step("_RELU")   ? Activation::relu
                                    : has_step("_GELU") ? Activation::gelu_tanh
                                                        : Activation::none}}};
}

}  // namespace gemmsmith
