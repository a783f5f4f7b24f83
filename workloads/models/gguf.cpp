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

/// One of ggml's types, and ours for it. If we cannot run it, ours is the nearest in size.
struct TensorType {
  std::string name;
  DataType dtype;
  bool is_runnable = false;
};

TensorType type_of_tensor(std::uint32_t number) {
  using enum DataType;
  static const std::map<std::uint32_t, TensorType> types{
      {0, {"F32", f32, true}},        {1, {"F16", f16, true}},        {2, {"Q4_0", f32_q4_0, true}},
      {3, {"Q4_1", f32_q4_k}},        {6, {"Q5_0", f32_q5_0, true}},  {7, {"Q5_1", f32_q5_0}},
      {8, {"Q8_0", f32_q8_0, true}},  {9, {"Q8_1", f32_q8_0}},        {10, {"Q2_K", f32_q4_k}},
      {11, {"Q3_K", f32_q4_k}},       {12, {"Q4_K", f32_q4_k, true}}, {13, {"Q5_K", f32_q5_0}},
      {14, {"Q6_K", f32_q6_k, true}}, {15, {"Q8_K", f32_q8_0}},       {16, {"IQ2_XXS", f32_q4_0}},
      {17, {"IQ2_XS", f32_q4_0}},     {18, {"IQ3_XXS", f32_q4_0}},    {19, {"IQ1_S", f32_q4_0}},
      {20, {"IQ4_NL", f32_q4_0}},     {21, {"IQ3_S", f32_q4_0}},      {22, {"IQ2_S", f32_q4_0}},
      {23, {"IQ4_XS", f32_q4_0}},     {29, {"IQ1_M", f32_q4_0}},      {30, {"BF16", bf16, true}},
      {34, {"TQ1_0", f32_q4_0}},      {35, {"TQ2_0", f32_q4_0}},      {39, {"MXFP4", f32_q4_0}}};
  const auto found = types.find(number);
  return found != types.end() ? found->second : TensorType{fmt::format("type {}", number), f32_q4_0};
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
    const auto [name, dtype, is_runnable] = type_of_tensor(tensor.type);
    read_elements_ += weight_count(tensor);
    if (!is_runnable) unrunnable_elements_[tensor.type] += weight_count(tensor);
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
      weights.gate = true;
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
    const double all = read_elements_ + left_out_elements_;
    std::vector<std::string> notes;
    for (const auto& [number, elements] : unrunnable_elements_) {
      const TensorType type = type_of_tensor(number);
      notes.push_back(
          fmt::format("{:.1f}% of its weights are in {}, which gemmsmith cannot run; their shapes are listed as {}",
                      100 * elements / all, type.name, name_of(type.dtype)));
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
  double read_elements_ = 0, left_out_elements_ = 0;
  std::map<std::uint32_t, double> unrunnable_elements_;  ///< of those read, by type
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
