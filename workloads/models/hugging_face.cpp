#include "workloads/models/hugging_face.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/epilogue.hpp"
#include "support/json_field.hpp"
#include "workloads/models/transformer.hpp"

namespace gemmsmith {
namespace {

/// Architectures have different names for one setting, so each question takes several.
class ModelConfig {
 public:
  using Keys = std::initializer_list<const char*>;

  explicit ModelConfig(const Json& json) : root_(json) {}

  [[nodiscard]] std::int64_t size(Keys keys, std::int64_t usual = 0) const {
    if (const auto field = find(keys)) return field->integer(1, kMaxModelSize);
    if (usual == 0) throw InputError("{} is missing", *keys.begin());
    return usual;
  }

  [[nodiscard]] std::string text(Keys keys, const std::string& usual = "") const {
    const auto field = find(keys);
    return field ? field->string() : usual;
  }

  [[nodiscard]] bool flag(const char* key, bool usual) const { return find({key}) ? root_.flag(key, usual) : usual; }

  [[nodiscard]] std::optional<JsonField> find(Keys keys) const {
    for (const char* key : keys) {
      if (auto field = root_.find(key); field && !field->json().is_null()) return field;
    }
    return std::nullopt;
  }

 private:
  JsonField root_;
};

/// Layers that are all alike. The defaults are those of BERT.
struct Stack {
  std::int64_t layers, width, inner;
  Heads heads;
  Activation activation;
  bool query_bias = true, key_bias = true, output_bias = true, mlp_bias = true;
  bool is_gated = false;
  bool joins_weights = false;  ///< those of queries, keys and values, and those of the gate and of up
  bool adds_residual = true;   ///< straight after the product, with no norm in between
  bool trans_b = true;
};

class ArchitectureReader {
 public:
  ArchitectureReader(const ModelConfig& config, const ModelOptions& options)
      : config_(config),
        type_(config.text({"model_type"})),
        dtype_(find_data_type(config.text({"dtype", "torch_dtype"})).value_or(DataType::f32)),
        model_(options,
               config.size({"max_position_embeddings", "max_target_positions", "n_positions"}, kMaxModelSize)) {}

  Workload read() {
    using Reader = ArchitectureReader;
    static const std::map<std::string, void (Reader::*)()> readers{
        {"bart", &Reader::bart},       {"bert", &Reader::bert},    {"distilbert", &Reader::bert},
        {"gemma", &Reader::llama},     {"gemma2", &Reader::llama}, {"gemma3_text", &Reader::llama},
        {"gpt2", &Reader::gpt2},       {"llama", &Reader::llama},  {"mistral", &Reader::llama},
        {"mpnet", &Reader::bert},      {"phi3", &Reader::llama},   {"qwen2", &Reader::llama},
        {"qwen3", &Reader::llama},     {"roberta", &Reader::bert}, {"smollm3", &Reader::llama},
        {"t5", &Reader::t5},           {"vit", &Reader::vit},      {"whisper", &Reader::whisper},
        {"xlm-roberta", &Reader::bert}};
    if (!readers.contains(type_)) {
      std::vector<std::string> known;
      for (const auto& entry : readers) known.push_back(entry.first);
      throw InputError("the model_type '{:.40}' is none of {}. Give this model as ONNX or GGUF, or a log of its calls",
                       type_, fmt::join(known, ", "));
    }
    (this->*readers.at(type_))();
    if (config_.find({"quantization_config"})) {
      notes_.emplace_back("its quantization is ignored; --dtype f16_q4_0, for example, stands for 4-bit weights");
    }
    return {model_.shapes(), notes_};
  }

 private:
  void llama() {
    Stack stack = usual_stack("silu");
    stack.heads.shared = config_.size({"num_key_value_heads"}, stack.heads.count);
    stack.output_bias = config_.flag("attention_bias", false);
    stack.query_bias = stack.key_bias = stack.output_bias || type_ == "qwen2";
    stack.mlp_bias = config_.flag("mlp_bias", false);
    stack.is_gated = true;
    stack.joins_weights = type_ == "phi3";
    stack.adds_residual = type_ != "gemma2" && type_ != "gemma3_text";
    add_decoder("", stack);
  }

  void gpt2() {
    Stack stack = usual_stack("gelu_new");
    stack.joins_weights = true;
    stack.trans_b = false;
    add_decoder("", stack);
  }

  void bert() { add_headless_encoder(usual_stack("gelu"), model_.tokens()); }

  void vit() {
    Stack stack = usual_stack("gelu");
    stack.query_bias = stack.key_bias = config_.flag("qkv_bias", true);
    const std::int64_t patch = config_.size({"patch_size"});
    const std::int64_t across = config_.size({"image_size"}) / patch;
    if (patch > 1024 || across > 1024) throw InputError("patch_size does not suit image_size");
    model_.add_linear(
        "patches",
        {.n = stack.width, .k = config_.size({"num_channels"}, 3) * patch * patch, .dtype = dtype_, .bias = true}, 1,
        {across * across, across * across});
    add_headless_encoder(stack, {across * across + 1, across * across + 1});
  }

  void bart() { add_translator(side_of("encoder"), side_of("decoder"), model_.tokens()); }

  void whisper() {
    Stack encoder = side_of("encoder");
    Stack decoder = side_of("decoder");
    encoder.key_bias = decoder.key_bias = false;
    const std::int64_t frames = config_.size({"max_source_positions"});
    constexpr std::int64_t kWindow = 3;
    Problem convolution{.n = encoder.width,
                        .k = kWindow * config_.size({"num_mel_bins"}),
                        .dtype = dtype_,
                        .bias = true,
                        .activation = Activation::gelu};
    model_.add_linear("first convolution", convolution, 1, {2 * frames, 2 * frames});
    convolution.k = kWindow * encoder.width;
    model_.add_linear("second convolution", convolution, 1, {frames, frames});
    add_translator(encoder, decoder, {frames, frames});
  }

  void t5() {
    const std::string kind = config_.text({"feed_forward_proj"}, "relu");
    Stack encoder = usual_stack(kind == "gated-gelu" ? "gelu_new" : kind.substr(kind.find('-') + 1));
    encoder.query_bias = encoder.key_bias = encoder.output_bias = encoder.mlp_bias = false;
    encoder.is_gated = kind.starts_with("gated");
    Stack decoder = encoder;
    decoder.layers = config_.size({"num_decoder_layers"}, encoder.layers);
    add_translator(encoder, decoder, model_.tokens());
  }

  [[nodiscard]] Stack stack_of(std::int64_t layers, std::int64_t heads, std::int64_t inner, const std::string& usual) {
    const std::int64_t width = config_.size({"hidden_size", "d_model", "n_embd", "dim"});
    const std::string name =
        config_.text({"hidden_activation", "hidden_act", "activation_function", "activation"}, usual);
    Activation activation = Activation::none;
    try {
      activation = parse_activation(name);
    } catch (const InputError&) {
      notes_ = {fmt::format("gemmsmith lacks the activation '{:.40}', so the shapes have none", name)};
    }
    const std::int64_t depth = config_.size({"head_dim", "d_kv"}, width / heads);
    return {layers, width, inner > 0 ? inner : 4 * width, {heads, heads, depth, dtype_}, activation};
  }

  [[nodiscard]] Stack usual_stack(const std::string& activation) {
    return stack_of(config_.size({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}),
                    config_.size({"num_attention_heads", "n_head", "n_heads", "num_heads"}),
                    config_.size({"intermediate_size", "n_inner", "hidden_dim", "d_ff"}, type_ == "gpt2" ? -1 : 0),
                    activation);
  }

  [[nodiscard]] Stack side_of(const std::string& side) {
    return stack_of(config_.size({(side + "_layers").c_str()}), config_.size({(side + "_attention_heads").c_str()}),
                    config_.size({(side + "_ffn_dim").c_str()}), "gelu");
  }

  void add_linear(const std::string& label, const Stack& stack, Problem weights, Span positions) {
    weights.dtype = dtype_;
    weights.trans_b = stack.trans_b;
    model_.add_linear(label, weights, stack.layers, positions);
  }

  void add_projections(const std::string& label, const Stack& stack, Span queries, Span keys) {
    const std::int64_t all = stack.heads.count * stack.heads.depth;
    const std::int64_t shared = stack.heads.shared * stack.heads.depth;
    if (stack.joins_weights) {
      add_linear(label + " inputs", stack, {.n = all + 2 * shared, .k = stack.width, .bias = stack.query_bias},
                 queries);
    } else {
      add_linear(label + " query", stack, {.n = all, .k = stack.width, .bias = stack.query_bias}, queries);
      add_linear(label + " key", stack, {.n = shared, .k = stack.width, .bias = stack.key_bias}, keys);
      add_linear(label + " value", stack, {.n = shared, .k = stack.width, .bias = stack.query_bias}, keys);
    }
    add_linear(label + " output", stack,
               {.n = stack.width, .k = all, .bias = stack.output_bias, .residual = stack.adds_residual}, queries);
  }

  void add_mlp(const std::string& label, const Stack& stack, Span positions) {
    const Problem up{.n = stack.inner, .k = stack.width, .bias = stack.mlp_bias};
    Problem first = up;
    if (stack.is_gated && stack.joins_weights) {
      first.n *= 2;
    } else {
      first.activation = stack.activation;
      first.gate = stack.is_gated;
    }
    add_linear(label + (stack.is_gated ? " gate" : " up"), stack, first, positions);
    if (stack.is_gated && !stack.joins_weights) add_linear(label + " up", stack, up, positions);
    add_linear(label + " down", stack,
               {.n = stack.width, .k = stack.inner, .bias = stack.mlp_bias, .residual = stack.adds_residual},
               positions);
  }

  void add_encoder(const std::string& side, const Stack& stack, Span positions) {
    add_projections(side + "attention", stack, positions, positions);
    model_.add_attention(side + "attention", stack.heads, stack.layers, positions, positions);
    add_mlp(side + "mlp", stack, positions);
  }

  void add_headless_encoder(const Stack& stack, Span positions) {
    add_encoder("", stack, positions);
    const auto names = config_.find({"architectures"});
    if (names && !json_text(names->json()).ends_with("Model\"]")) {
      notes_.emplace_back("the head for its task is left out");
    }
  }

  /// Only the last token needs its logits.
  void add_decoder(const std::string& side, const Stack& stack) {
    add_projections(side + "attention", stack, model_.tokens(), model_.tokens());
    model_.add_causal_attention(side + "attention", stack.heads, stack.layers);
    add_mlp(side + "mlp", stack, model_.tokens());
    model_.add_linear("logits", {.n = config_.size({"vocab_size"}), .k = stack.width, .dtype = dtype_, .trans_b = true},
                      1, {});
  }

  void add_translator(const Stack& encoder, const Stack& decoder, Span source) {
    add_encoder("encoder ", encoder, source);
    add_decoder("decoder ", decoder);
    add_projections("cross-attention", decoder, model_.tokens(), source);
    // Where the source's length varies, the decoder takes one token at a time.
    model_.add_attention("cross-attention", decoder.heads, decoder.layers,
                         source.first == source.last ? model_.tokens() : Span(), source);
  }

  const ModelConfig& config_;
  std::string type_;
  DataType dtype_;
  Transformer model_;
  std::vector<std::string> notes_;
};

}  // namespace

Workload hugging_face_shapes(std::string_view config, const ModelOptions& options) {
  const Json json = parse_json(config);
  if (!json.contains("model_type")) {
    throw InputError("has no model_type, as the config.json of a Hugging Face model has");
  }
  const ModelConfig settings(json);
  return ArchitectureReader(settings, options).read();
}

}  // namespace gemmsmith
