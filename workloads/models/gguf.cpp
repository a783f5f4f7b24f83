#include "workloads/models/gguf.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <regex>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/models/transformer.hpp"

namespace gemmsmith {
namespace {

/// Ours for one of ggml's types, and whether it is the same.
std::pair<DataType, bool> type_of_tensor(std::uint32_t type) {
  enum : std::uint32_t { f32 = 0, f16 = 1, q4_0 = 2, q8_0 = 8, q8_1 = 9, q6_k = 14, q8_k = 15, bf16 = 30 };
  switch (type) {
    case f32: return {DataType::f32, true};
    case f16: return {DataType::f16, true};
    case bf16: return {DataType::bf16, true};
    case q8_0:
    case q8_1:
    case q6_k:
    case q8_k: return {DataType::f32_q8_0, type == q8_0};
    default: return {DataType::f32_q4_0, type == q4_0};
  }
}

double weight_count(const GgufTensor& tensor) {
  return std::accumulate(tensor.sizes.begin(), tensor.sizes.end(), 1.0,
                         [](double product, std::int64_t size) { return product * static_cast<double>(size); });
}

class GgufReader {
 public:
  GgufReader(const GgufHeader& header, const ModelOptions& options)
      : header_(header), model_(options, std::min(setting("context_length", kMaxModelSize), kMaxModelSize)) {
    for (const GgufTensor& tensor : header.tensors) tensors_[tensor.name] = &tensor;
  }

  Workload read() {
    for (const GgufTensor& tensor : header_.tensors) add(tensor);
    if (attention_layers_ == 0) {
      throw InputError(
          "its architecture '{:.40}' has no layers of a transformer as llama.cpp names them. Give this "
          "model as ONNX, or a log of its calls",
          header_.architecture);
    }
    add_attention();
    const GgufTensor* logits = find("output.weight") != nullptr ? find("output.weight") : find("token_embd.weight");
    if (is_causal() && logits != nullptr && logits->sizes.size() == 2) {
      model_.add_linear("logits", weights_of(*logits, "output"), 1, {});  // only the last token needs them
    }
    return {model_.shapes(), notes()};
  }

 private:
  [[nodiscard]] std::int64_t setting(const std::string& name, std::int64_t usual) const {
    const auto found = header_.integers.find(header_.architecture + "." + name);
    return found != header_.integers.end() && found->second > 0 ? std::min(found->second, kMaxModelSize) : usual;
  }

  [[nodiscard]] bool is_causal() const {
    const auto found = header_.integers.find(header_.architecture + ".attention.causal");
    return found == header_.integers.end() || found->second != 0;
  }

  [[nodiscard]] const GgufTensor* find(const std::string& name) const {
    const auto found = tensors_.find(name);
    return found != tensors_.end() ? found->second : nullptr;
  }

  Problem weights_of(const GgufTensor& tensor, const std::string& stem) {
    const auto [dtype, is_same] = type_of_tensor(tensor.type);
    (is_same ? exact_elements_ : replaced_elements_) += weight_count(tensor);
    return {.n = tensor.sizes[1],
            .k = tensor.sizes[0],
            .dtype = dtype,
            .trans_b = true,
            .bias = find(stem + ".bias") != nullptr};
  }

  void add(const GgufTensor& tensor) {
    static const std::regex in_layer(R"((blk\.\d{1,6}\.)((attn|ffn)_\w{1,40})\.weight)");
    const bool is_lookup = tensor.name.find("embd") != std::string::npos || tensor.name == "token_types.weight";
    if (tensor.sizes.size() < 2 || is_lookup || tensor.name == "output.weight") return;
    std::smatch match;
    const bool has_experts = tensor.name.ends_with("_exps.weight");
    if (!std::regex_match(tensor.name, match, in_layer) || match[2].str().find("norm") != std::string::npos ||
        tensor.sizes.size() != (has_experts ? 3 : 2)) {
      left_out_.push_back(tensor.name);
      left_out_elements_ += weight_count(tensor);
      return;
    }
    const std::string layer = match[1];
    const std::string role = match[2];
    Problem weights = weights_of(tensor, layer + role);
    add_epilogue(layer, role, weights);
    if (role == "attn_output") {
      ++attention_layers_;
      attention_output_ = weights;
    }
    model_.add_linear(role, weights, has_experts ? setting("expert_used_count", 1) : 1, model_.tokens());
  }

  void add_epilogue(const std::string& layer, const std::string& role, Problem& weights) const {
    const GgufTensor* down = find(layer + "ffn_down.weight");
    if (role.starts_with("ffn_gate") && !role.starts_with("ffn_gate_inp")) {
      weights.activation = header_.architecture.starts_with("gemma") ? Activation::gelu_tanh : Activation::silu;
    } else if (role == "ffn_up" && find(layer + "ffn_gate.weight") == nullptr && down != nullptr &&
               down->sizes.size() == 2 && down->sizes[0] == weights.n) {  // and not the gate and up in one
      weights.activation = Activation::gelu_tanh;
    }
    weights.residual = (role == "attn_output" || role == "ffn_down") && find(layer + "post_ffw_norm.weight") == nullptr;
  }

  void add_attention() {
    const std::int64_t count = setting("attention.head_count", 0);
    if (count == 0) throw InputError("{:.40}.attention.head_count is missing", header_.architecture);
    const DataType dtype = has_block_weights(attention_output_.dtype) ? DataType::f32 : attention_output_.dtype;
    const Heads heads{count, setting("attention.head_count_kv", count), attention_output_.k / count, dtype};
    is_causal() ? model_.add_causal_attention("attention", heads, attention_layers_)
                : model_.add_attention("attention", heads, attention_layers_, model_.tokens(), model_.tokens());
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    const double all = exact_elements_ + replaced_elements_ + left_out_elements_;
    std::vector<std::string> notes;
    if (replaced_elements_ > 0) {
      notes.push_back(
          fmt::format("{:.0f}% of its weights are in formats that gemmsmith lacks, and count as Q4_0, or "
                      "from 6 bits as Q8_0",
                      100 * replaced_elements_ / all));
    }
    if (!left_out_.empty()) {
      notes.push_back(fmt::format("{:.1f}% of its weights are left out, since gemmsmith does not know their use: {}",
                                  100 * left_out_elements_ / all, quoted_list(left_out_)));
    }
    return notes;
  }

  const GgufHeader& header_;
  Transformer model_;
  std::map<std::string, const GgufTensor*> tensors_;
  std::int64_t attention_layers_ = 0;
  Problem attention_output_;
  std::vector<std::string> left_out_;
  double exact_elements_ = 0, replaced_elements_ = 0, left_out_elements_ = 0;
};

}  // namespace

GgufHeader read_gguf(const std::filesystem::path& path) {
  static const std::regex of_part(R"((.*)-\d{5}-of-(\d{5})\.gguf)");
  const std::string name = path.filename();
  std::smatch match;
  const bool is_split = std::regex_match(name, match, of_part);
  GgufHeader header;
  for (int part = 1; part <= (is_split ? std::stoi(match[2]) : 1); ++part) {
    const std::string own = is_split ? fmt::format("{}-{:05}-of-{}.gguf", match.str(1), part, match.str(2)) : name;
    std::ifstream file(path.parent_path() / own, std::ios::binary);
    if (!file) throw InputError("{}: {}", own, std::generic_category().message(errno));
    header.read(file);
  }
  return header;
}

Workload gguf_shapes(const GgufHeader& header, const ModelOptions& options) {
  return GgufReader(header, options).read();
}

}  // namespace gemmsmith
