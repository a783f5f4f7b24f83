#include "workloads/models/hugging_face.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/epilogue.hpp"
#include "support/text.hpp"
#include "workloads/models/architectures.hpp"

namespace gemmsmith {
namespace {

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

/// Reads the architectures that architectures.json lists, by the names that transformers has for their settings.
class ArchitectureReader {
 public:
  ArchitectureReader(const ModelConfig& config, const ModelOptions& options)
      : config_(config), dtype_(config.dtype()), model_(options, config.positions()) {}

  Workload read() {
    using Reader = ArchitectureReader;
    static const std::map<std::string, void (Reader::*)()> readers{
        {"bart", &Reader::bart}, {"bert", &Reader::bert}, {"gpt2", &Reader::gpt2},      {"llama", &Reader::llama},
        {"t5", &Reader::t5},     {"vit", &Reader::vit},   {"whisper", &Reader::whisper}};
    (this->*readers.at(config_.text({"@kind"}, "llama")))();
    return {model_.shapes(), notes_};
  }

 private:
  /// Its layers may differ in their attention and in their MLP, so they come one at a time.
  void llama() {
    Stack layer = usual_stack("silu");
    layer.heads.shared = config_.size({"num_key_value_heads"}, layer.heads.count);
    layer.output_bias = config_.flag("attention_bias");
    layer.query_bias = layer.key_bias = layer.output_bias || config_.flag("@has_input_bias");
    layer.mlp_bias = config_.flag("mlp_bias");
    layer.is_gated = true;
    layer.joins_weights = config_.flag("@joins_weights");
    layer.adds_residual = !config_.flag("@has_post_norms");
    const std::int64_t layers = std::exchange(layer.layers, 1);
    if (layers > kMaxLayers) throw InputError("more than the limit of {} layers", kMaxLayers);
    const std::vector<JsonField> kinds = listed("layer_types");
    std::set<std::string> unknown_kinds;
    for (std::int64_t index = 0; index < layers; ++index) {
      const std::string kind = index < std::ssize(kinds) ? kinds[to_size(index)].string() : usual_kind(index);
      if (kind == "full_attention" || kind == "attention" || kind == "sliding_attention") {
        layer.heads.window = kind == "sliding_attention" ? config_.count({"sliding_window"}) : 0;
        config_.find({"kv_lora_rank"}) ? add_latent_attention(layer) : add_self_attention("", layer);
      } else {
        unknown_kinds.insert(kind);
      }
      has_experts(index) ? add_mixture(layer) : add_mlp("mlp", layer, model_.tokens());
    }
    add_logits(layer);
    if (unknown_kinds.empty()) return;
    notes_.push_back(fmt::format("of the layers of the kinds {}, only the MLP is listed",
                                 quoted_list({unknown_kinds.begin(), unknown_kinds.end()})));
  }

  [[nodiscard]] std::vector<JsonField> listed(const char* key) const {
    const auto list = config_.find({key});
    return list ? list->items() : std::vector<JsonField>();
  }

  [[nodiscard]] std::string usual_kind(std::int64_t layer) const {
    const std::int64_t pattern = config_.count({"_sliding_window_pattern", "sliding_window_pattern"});
    const bool slides = config_.flag("use_sliding_window", true) && layer >= config_.count({"max_window_layers"}) &&
                        (pattern == 0 || (layer + 1) % pattern != 0);
    return slides ? "sliding_attention" : "full_attention";
  }

  [[nodiscard]] std::int64_t expert_count() const {
    return config_.count({"num_local_experts", "num_experts", "n_routed_experts"});
  }

  [[nodiscard]] bool has_experts(std::int64_t layer) const {
    const auto is_it = [&](const JsonField& dense) { return dense.json() == layer; };
    return expert_count() > 0 && layer >= config_.count({"first_k_dense_replace"}) &&
           (layer + 1) % config_.size({"decoder_sparse_step"}, 1) == 0 &&
           std::ranges::none_of(listed("mlp_only_layers"), is_it);
  }

  /// The results of the experts are weighed and added before the residual.
  void add_mixture(Stack layer) {
    const Experts experts{expert_count(), config_.size({"num_experts_per_tok"})};
    const bool is_fused = config_.flag("@has_fused_experts");  // gate and up in one matrix, with biases
    add_linear("router", layer, {.n = experts.count, .k = layer.width, .bias = is_fused}, model_.tokens());
    layer.inner = config_.size({"moe_intermediate_size"}, layer.inner);
    layer.adds_residual = false;
    layer.joins_weights = layer.mlp_bias = is_fused;
    layer.trans_b = !is_fused;
    for (const auto& [role, weights] : mlp_of(layer)) {
      model_.add_experts("expert " + role, typed(weights, layer), 1, experts);
    }
    layer.inner =
        config_.count({"shared_expert_intermediate_size"}) + layer.inner * config_.count({"n_shared_experts"});
    if (layer.inner > 0) add_mlp("shared expert", layer, model_.tokens());
  }

  /// Queries, keys and values pass through narrow matrices, and keys are deeper than values.
  void add_latent_attention(const Stack& layer) {
    const std::int64_t heads = layer.heads.count;
    const std::int64_t plain = config_.size({"qk_nope_head_dim"});
    const std::int64_t rotated = config_.size({"qk_rope_head_dim"});
    const std::int64_t values = config_.size({"v_head_dim"});
    const std::int64_t query_rank = config_.count({"q_lora_rank"});
    const std::int64_t rank = config_.size({"kv_lora_rank"});
    const auto add = [&](const std::string& role, const Problem& weights) {
      add_linear("attention " + role, layer, weights, model_.tokens());
    };
    if (query_rank > 0) add("latent query", {.n = query_rank, .k = layer.width, .bias = layer.output_bias});
    add("query", {.n = heads * (plain + rotated), .k = query_rank > 0 ? query_rank : layer.width});
    add("latent key and value", {.n = rank + rotated, .k = layer.width, .bias = layer.output_bias});
    add("key and value", {.n = heads * (plain + values), .k = rank});
    add("output", {.n = layer.width, .k = heads * values, .bias = layer.output_bias, .residual = layer.adds_residual});
    model_.add_self_attention("attention", {heads, heads, plain + rotated, values, dtype_}, 1, config_.generates());
  }

  void gpt2() {
    Stack stack = usual_stack("gelu_new");
    stack.joins_weights = true;
    stack.trans_b = false;
    add_decoder("", stack);
  }

  /// Unlike other models, one that names no class is an encoder.
  void bert() {
    const bool is_decoder = config_.generates() && (config_.find({"architectures"}) || config_.flag("is_decoder"));
    if (!is_decoder) return add_encoder("", usual_stack("gelu"), model_.tokens());
    add_decoder("", usual_stack("gelu"));
    notes_.emplace_back("the dense layer before the logits is left out");
  }

  void vit() {
    Stack stack = usual_stack("gelu");
    stack.query_bias = stack.key_bias = config_.flag("qkv_bias", true);
    // Each is a number, or a height and a width.
    const auto side = [&](const char* key, std::size_t axis) {
      const bool is_list = config_.find({key}) && config_.find({key})->json().is_array();
      if (is_list && listed(key).size() != 2) throw InputError("{} must be a number, or a height and a width", key);
      return is_list ? listed(key)[axis].integer(1, kMaxModelSize) : config_.size({key});
    };
    const std::int64_t patches =
        side("image_size", 0) / side("patch_size", 0) * (side("image_size", 1) / side("patch_size", 1));
    const std::int64_t pixels = side("patch_size", 0) * side("patch_size", 1);
    if (patches < 1 || std::max(patches, pixels) > kMaxModelSize) {
      throw InputError("patch_size does not suit image_size");
    }
    model_.add_linear(
        "patches", {.n = stack.width, .k = config_.size({"num_channels"}, 3) * pixels, .dtype = dtype_, .bias = true},
        1, {patches, patches});
    add_encoder("", stack, {patches + 1, patches + 1});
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
        config_.text({"@activation", "hidden_activation", "hidden_act", "activation_function", "activation"}, usual);
    Activation activation = Activation::none;
    try {
      activation = parse_activation(lower_case(std::string(trimmed(name))));
    } catch (const InputError&) {
      notes_ = {fmt::format("gemmsmith lacks the activation '{:.40}', so the shapes have none", name)};
    }
    const std::int64_t depth = config_.size({"head_dim", "d_kv"}, width / heads);
    return {layers, width, inner > 0 ? inner : 4 * width, {heads, heads, depth, depth, dtype_}, activation};
  }

  [[nodiscard]] Stack usual_stack(const std::string& activation) {
    return stack_of(config_.size({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}),
                    config_.size({"num_attention_heads", "n_head", "n_heads", "num_heads"}),
                    config_.size({"intermediate_size", "n_inner", "hidden_dim", "d_ff", "moe_intermediate_size"},
                                 config_.type() == "gpt2" ? std::optional(0) : std::nullopt),
                    activation);
  }

  [[nodiscard]] Stack side_of(const std::string& side) {
    return stack_of(config_.size({(side + "_layers").c_str()}), config_.size({(side + "_attention_heads").c_str()}),
                    config_.size({(side + "_ffn_dim").c_str()}), "gelu");
  }

  [[nodiscard]] Problem typed(Problem weights, const Stack& stack) const {
    weights.dtype = dtype_;
    weights.trans_b = stack.trans_b;
    return weights;
  }

  void add_linear(const std::string& label, const Stack& stack, const Problem& weights, Span positions) {
    model_.add_linear(label, typed(weights, stack), stack.layers, positions);
  }

  void add_projections(const std::string& label, const Stack& stack, Span queries, Span keys) {
    const std::int64_t all = stack.heads.count * stack.heads.key_depth;
    const std::int64_t shared = stack.heads.shared * stack.heads.key_depth;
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

  /// By their roles.
  static std::vector<std::pair<std::string, Problem>> mlp_of(const Stack& stack) {
    const Problem up{.n = stack.inner, .k = stack.width, .bias = stack.mlp_bias};
    const Problem down{.n = stack.width, .k = stack.inner, .bias = stack.mlp_bias, .residual = stack.adds_residual};
    Problem first = up;
    if (stack.is_gated && stack.joins_weights) {
      first.n *= 2;
      return {{"gate and up", first}, {"down", down}};
    }
    first.activation = stack.activation;
    first.gate = stack.is_gated;
    if (!stack.is_gated) return {{"up", first}, {"down", down}};
    return {{"gate", first}, {"up", up}, {"down", down}};
  }

  void add_mlp(const std::string& label, const Stack& stack, Span positions) {
    for (const auto& [role, weights] : mlp_of(stack)) {
      add_linear(fmt::format("{} {}", label, role), stack, weights, positions);
    }
  }

  void add_encoder(const std::string& side, const Stack& stack, Span positions) {
    add_projections(side + "attention", stack, positions, positions);
    model_.add_attention(side + "attention", stack.heads, stack.layers, positions, positions);
    add_mlp(side + "mlp", stack, positions);
  }

  void add_self_attention(const std::string& side, const Stack& stack) {
    add_projections(side + "attention", stack, model_.tokens(), model_.tokens());
    model_.add_self_attention(side + "attention", stack.heads, stack.layers, config_.generates());
  }

  void add_logits(const Stack& stack) {
    if (config_.generates()) model_.add_logits({.n = config_.size({"vocab_size"}), .k = stack.width, .dtype = dtype_});
  }

  void add_decoder(const std::string& side, const Stack& stack) {
    add_self_attention(side, stack);
    add_mlp(side + "mlp", stack, model_.tokens());
    add_logits(stack);
  }

  void add_translator(const Stack& encoder, const Stack& decoder, Span source) {
    add_encoder("encoder ", encoder, source);
    if (config_.has_class("Encoder") || config_.has_class("AudioClassification") ||
        config_.has_class("TokenClassification")) {
      return;
    }
    add_decoder("decoder ", decoder);
    add_projections("cross-attention", decoder, model_.tokens(), source);
    // Where the source's length varies, a decoder that generates takes one token at a time.
    const bool takes_one = source.first != source.last && config_.generates();
    model_.add_attention("cross-attention", decoder.heads, decoder.layers, takes_one ? Span() : model_.tokens(),
                         source);
  }

  const ModelConfig& config_;
  DataType dtype_;
  Transformer model_;
  std::vector<std::string> notes_;
};

Workload of_unlisted_type(std::string_view text, const ModelConfig& config, const ModelOptions& options,
                          const Tracer& trace) try {
  return trace(text, options);
} catch (const Unsupported& cause) {
  const bool looks_like_llama =
      config.generates() && !config.flag("is_encoder_decoder") &&
      std::ranges::all_of(std::array{"hidden_size", "num_hidden_layers", "num_attention_heads", "vocab_size"},
                          [&](const char* key) { return config.find({key}).has_value(); });
  if (!looks_like_llama) {
    throw InputError(
        "gemmsmith does not know the model_type '{:.40}'. Give this model as ONNX or GGUF, or a log of its calls. {}",
        config.type(), cause.what());
  }
  Workload guess = ArchitectureReader(config, options).read();
  guess.notes.insert(guess.notes.begin(),
                     fmt::format("the shapes are a guess: the model_type '{:.40}' is taken to be built like Llama. {}",
                                 config.type(), cause.what()));
  return guess;
}

}  // namespace

Workload hugging_face_shapes(std::string_view text, const ModelOptions& options, const Tracer& trace) {
  const ModelConfig config(text);
  Workload workload = usual_settings(config.type()) != nullptr ? ArchitectureReader(config, options).read()
                                                               : of_unlisted_type(text, config, options, trace);
  if (config.is_nested()) {
    workload.notes.emplace_back("only its text model is listed, without the parts for images or sound");
  }
  if (!config.generates() && config.has_class("For")) workload.notes.emplace_back("the head for its task is left out");
  if (config.find({"quantization_config"})) {
    workload.notes.emplace_back("its quantization is ignored; --dtype f16_q4_0, for example, stands for 4-bit weights");
  }
  return workload;
}

}  // namespace gemmsmith
