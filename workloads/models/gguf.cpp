#include "workloads/models/gguf.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <regex>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/models/architectures.hpp"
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
      : header_(header),
        architecture_(gguf_architecture(header.architecture)),
        model_(options, setting("context_length", kMaxModelSize)) {
    for (const GgufTensor& tensor : header.tensors) tensors_[tensor.name] = &tensor;
  }

  Workload read() {
    if (header_.tensors.empty()) {
      throw InputError("has no tensors, as a file with only a vocabulary has none; give the model's own file");
    }
    for (const GgufTensor& tensor : header_.tensors) add(tensor);
    if (model_.shapes().empty()) {
      throw InputError(
          "its architecture '{:.40}' has no layers as llama.cpp names them for a text model. Give this "
          "model as ONNX, or a log of its calls",
          header_.architecture);
    }
    for (const auto& [layer, output] : attention_outputs_) add_attention(layer, output);
    const GgufTensor* logits = find("output.weight") != nullptr ? find("output.weight") : find("token_embd.weight");
    if (generates() && logits != nullptr && logits->sizes.size() == 2) model_.add_logits(weights_of(*logits, "output"));
    return {model_.shapes(), notes()};
  }

 private:
  [[nodiscard]] std::span<const std::int64_t> values_of(const std::string& name) const {
    const auto found = header_.integers.find(header_.architecture + "." + name);
    return found != header_.integers.end() ? found->second : std::span<const std::int64_t>();
  }

  /// A 0 counts as missing.
  [[nodiscard]] std::int64_t setting(const std::string& name, std::int64_t usual, std::size_t layer = 0) const {
    const auto values = values_of(name);
    const std::int64_t value = values.empty() ? 0 : values[std::min(layer, values.size() - 1)];
    return value > 0 ? value : usual;
  }

  /// A model that embeds texts pools its tokens.
  [[nodiscard]] bool generates() const {
    return (values_of("attention.causal").empty() || setting("attention.causal", 0) > 0) &&
           setting("pooling_type", 0) == 0;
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

  /// Any matrix in a layer is taken for the weights of a product, unless its name gives it another use.
  void add(const GgufTensor& tensor) {
    static const std::regex in_layer(R"((blk\.(\d{1,6})\.)([\w.]{1,60})\.weight)");
    static const std::regex of_other_use(R"(.*(norm|conv(1d)?|conv1d_.|lerp.*|nextn.*|rel_b))");
    const bool is_lookup = tensor.name.find("embd") != std::string::npos || tensor.name == "token_types.weight";
    const bool is_matrix = std::ranges::count_if(tensor.sizes, [](std::int64_t size) { return size > 1; }) > 1;
    if (!is_matrix || is_lookup || tensor.name == "output.weight" || tensor.name.ends_with(".bias")) return;
    std::smatch match;
    if (!std::regex_match(tensor.name, match, in_layer) || std::regex_match(match.str(3), of_other_use) ||
        tensor.sizes.size() > 3) {
      left_out_.push_back(tensor.name);
      left_out_elements_ += weight_count(tensor);
      return;
    }
    const std::string layer = match[1];
    const std::string role = match[3];
    Problem weights = weights_of(tensor, layer + role);
    add_epilogue(layer, role, weights);
    if (role == "attn_output") attention_outputs_[std::stoul(match[2])] = weights;
    const std::int64_t matrices = tensor.sizes.size() > 2 ? tensor.sizes[2] : 1;
    if (role.ends_with("_exps")) {
      return model_.add_experts(
          role, weights, 1, {std::clamp<std::int64_t>(matrices, 1, kMaxModelSize), setting("expert_used_count", 1)});
    }
    weights.b = matrices;  // one for each head
    model_.add_linear(role, weights, 1, model_.tokens());
  }

  void add_epilogue(const std::string& layer, const std::string& role, Problem& weights) {
    static const std::regex of_mlp("ffn_(gate|up)(_exps|_shexp)?");
    weights.residual = (role == "attn_output" || role == "ffn_down") && find(layer + "post_ffw_norm.weight") == nullptr;
    std::smatch match;
    if (!std::regex_match(role, match, of_mlp)) return;
    const auto sibling = [&](const char* part) {
      return find(fmt::format("{}ffn_{}{}.weight", layer, part, match.str(2)));
    };
    // Without a gate of its own, `up` may hold both halves.
    const bool is_plain_up = sibling("gate") == nullptr && sibling("down") != nullptr &&
                             !sibling("down")->sizes.empty() && sibling("down")->sizes[0] == weights.n;
    if (match[1] != "gate" && !is_plain_up) return;
    lacks_activation_ = !architecture_.activation;
    weights.activation = architecture_.activation.value_or(Activation::none);
    weights.gate = architecture_.activation && match[1] == "gate";
  }

  [[nodiscard]] bool has_window(std::size_t layer) const {
    const std::string name = "attention.sliding_window_pattern";
    if (values_of(name).size() > 1) return setting(name, 0, layer) > 0;
    const auto pattern = to_size(setting(name, architecture_.window_pattern));
    return pattern > 0 && (layer + 1) % pattern != 0;
  }

  void add_attention(std::size_t layer, const Problem& output) {
    const std::int64_t count = setting("attention.head_count", 0, layer);
    if (count == 0) throw InputError("{:.40}.attention.head_count is missing", header_.architecture);
    const auto depth = [&](const std::string& name, std::int64_t usual) {
      const std::int64_t of_all = setting("attention." + name, usual, layer);
      return has_window(layer) ? setting("attention." + name + "_swa", of_all, layer) : of_all;
    };
    const std::int64_t values = depth("value_length", output.k / count);
    const Heads heads{count,
                      setting("attention.head_count_kv", count, layer),
                      depth("key_length", values),
                      values,
                      has_block_weights(output.dtype) ? DataType::f32 : output.dtype,
                      has_window(layer) ? setting("attention.sliding_window", 0) : 0};
    model_.add_self_attention("attention", heads, 1, generates());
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
    if (lacks_activation_) {
      notes.push_back(fmt::format(
          "gemmsmith lacks the activation of the architecture '{:.40}' or does not know it, so the shapes have none",
          header_.architecture));
    }
    if (!left_out_.empty()) {
      notes.push_back(fmt::format("{:.1f}% of its weights are left out, since gemmsmith does not know their use: {}",
                                  100 * left_out_elements_ / all, quoted_list(left_out_)));
    }
    return notes;
  }

  const GgufHeader& header_;
  GgufArchitecture architecture_;
  Transformer model_;
  std::map<std::string, const GgufTensor*> tensors_;
  std::map<std::size_t, Problem> attention_outputs_;  ///< by layer
  bool lacks_activation_ = false;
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
