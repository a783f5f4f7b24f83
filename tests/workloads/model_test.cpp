// The expected shapes follow from the architectures by hand. scripts/check_model_shapes.py holds such against PyTorch.

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/shell.hpp"
#include "workloads/models/gguf.hpp"
#include "workloads/models/hugging_face.hpp"

namespace gemmsmith::testing {
namespace {

constexpr const char* kLlamaConfig = R"({
  "model_type": "llama", "torch_dtype": "bfloat16", "hidden_size": 96, "intermediate_size": 160, "head_dim": null,
  "num_hidden_layers": 2, "num_attention_heads": 6, "num_key_value_heads": 2, "vocab_size": 500,
  "max_position_embeddings": 64})";

class GgufWriter {
 public:
  static constexpr int kHalf = 1, kQ4 = 2, kQ3K = 11, kQ4K = 12;

  void setting(const std::string& key, int value) { add_setting(key, number(4, 4) + number(value, 4)); }
  void setting(const std::string& key, const std::string& value) { add_setting(key, number(8, 4) + text(value)); }
  void setting(const std::string& key, std::initializer_list<int> values) {
    std::string list = number(9, 4) + number(4, 4) + number(std::ssize(values), 8);
    for (const int value : values) list += number(value, 4);
    add_setting(key, list);
  }
  void words(const std::string& key) {
    add_setting(key, number(9, 4) + number(8, 4) + number(2, 8) + text("a") + text("b"));
  }

  void tensor(const std::string& name, const std::vector<int>& sizes, int type) {
    ++tensor_count_;
    tensors_ += text(name) + number(std::ssize(sizes), 4);
    for (const int size : sizes) tensors_ += number(size, 8);
    tensors_ += number(type, 4) + number(0, 8);
  }

  void layer(const std::string& prefix, int type) {
    for (const auto& [role, k, n] : {std::tuple{"attn_q", 96, 96},
                                     {"attn_k", 96, 32},
                                     {"attn_v", 96, 32},
                                     {"attn_output", 96, 96},
                                     {"ffn_gate", 96, 160},
                                     {"ffn_up", 96, 160},
                                     {"ffn_down", 160, 96}}) {
      tensor(prefix + role + ".weight", {k, n}, type);
    }
    tensor(prefix + "attn_norm.weight", {96}, 0);
  }

  [[nodiscard]] std::string file() const {
    return "GGUF" + number(3, 4) + number(tensor_count_, 8) + number(setting_count_, 8) + settings_ + tensors_;
  }

 private:
  static std::string number(std::int64_t value, int bytes) {
    std::string text;
    for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
    return text;
  }
  static std::string text(const std::string& value) { return number(std::ssize(value), 8) + value; }

  void add_setting(const std::string& key, const std::string& value) {
    ++setting_count_;
    settings_ += text(key) + value;
  }

  std::string settings_, tensors_;
  int setting_count_ = 0, tensor_count_ = 0;
};

/// Up to its first layer.
GgufWriter llama_gguf(int type) {
  GgufWriter gguf;
  gguf.setting("general.architecture", "llama");
  gguf.words("tokenizer.ggml.tokens");
  gguf.setting("llama.context_length", 64);
  gguf.setting("llama.attention.head_count", 6);
  gguf.setting("llama.attention.head_count_kv", 2);
  gguf.tensor("token_embd.weight", {96, 500}, type);
  gguf.layer("blk.0.", type);
  return gguf;
}

Lines sorted_shapes(const std::string& source, const std::vector<DataType>& dtypes, const ModelOptions& options = {}) {
  Lines lines = described(read_workload(source, dtypes, options));
  std::ranges::sort(lines);
  return lines;
}

const ModelOptions kOneToken{.dims = {"tokens=1", "context=200"}};

/// A small decoder with these further settings, read without Python.
Workload decoder_with(const std::string& settings, const ModelOptions& options = kOneToken) {
  const std::string sizes =
      R"("hidden_size": 96, "intermediate_size": 256, "num_attention_heads": 4, "num_key_value_heads": 2,
      "head_dim": 32, "num_hidden_layers": 2, "vocab_size": 1000)";
  return hugging_face_shapes(fmt::format("{{{}, {}}}", sizes, settings), options,
                             [](auto /*text*/, auto /*options*/) -> Workload { throw Unsupported("no Python"); });
}

Workload shapes_in(const GgufWriter& gguf) {
  std::istringstream file(gguf.file());
  GgufHeader header;
  header.read(file);
  return gguf_shapes(header, kOneToken);
}

/// Those whose label has the text.
Lines labelled(Workload workload, std::string_view text) {
  std::erase_if(workload.shapes, [&](const Shape& shape) { return shape.label.find(text) == std::string::npos; });
  return described(workload);
}

GgufWriter gguf_of(const std::string& architecture, int heads) {
  GgufWriter gguf;
  gguf.setting("general.architecture", architecture);
  gguf.setting(architecture + ".attention.head_count", heads);
  return gguf;
}

}  // namespace

TEST_CASE("layers with a sliding window see only so many keys") {
  const std::string kinds = GENERATE(R"("layer_types": ["sliding_attention", "sliding_attention", "full_attention"])",
                                     R"("sliding_window_pattern": 3)");
  CHECK(labelled(decoder_with(R"("model_type": "gemma3_text", "num_hidden_layers": 3, "sliding_window": 64, )" + kinds),
                 "scores") == Lines{"2x64x32x2 trans_b variable_rhs f32 *2", "2x200x32x2 trans_b variable_rhs f32 *1"});
  CHECK(labelled(decoder_with(R"("model_type": "qwen2", "sliding_window": 64)"), "scores") ==
        Lines{"2x200x32x2 trans_b variable_rhs f32 *2"});
}

TEST_CASE("a model that does not generate has no logits, cache or decoder") {
  const Workload workload = decoder_with(GENERATE(R"("model_type": "gemma3_text", "use_bidirectional_attention": true)",
                                                  R"("model_type": "qwen3", "architectures": ["Qwen3Model"])",
                                                  R"("model_type": "t5", "architectures": ["T5EncoderModel"])"));
  for (const char* label : {"logits", "cached", "decoder", "cross"}) CHECK(labelled(workload, label).empty());
  CHECK(labelled(workload, "scores").size() == 1);
}

TEST_CASE("a relative of BERT has logits and a cache only if it says that it generates") {
  const auto [setting, generates] = GENERATE(table<std::string, bool>({
      {R"("architectures": ["RobertaForCausalLM"])", true},
      {R"("architectures": ["RobertaForMaskedLM"])", false},
      {R"("architectures": null, "is_decoder": true)", true},
      {R"("architectures": null)", false},
  }));
  const Workload workload = decoder_with(R"("model_type": "roberta", )" + setting);
  for (const char* label : {"logits", "cached"}) CHECK(labelled(workload, label).empty() != generates);
}

TEST_CASE("an expert gets its share of the tokens") {
  const std::string mixture =
      R"("model_type": "qwen3_moe", "num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 64)";
  CHECK(labelled(decoder_with(mixture), "router") == Lines{"1x8x96 trans_b f32 *2"});
  CHECK(labelled(decoder_with(mixture), "mlp").empty());
  CHECK(labelled(decoder_with(mixture), "expert") ==
        Lines{"1x64x96 trans_b silu gate f32 *4", "1x96x64 trans_b f32 *4"});
  CHECK(std::ranges::count(described(decoder_with(mixture)), "1x64x96 trans_b f32 *8") ==
        1);  // with the keys and values
  CHECK(labelled(decoder_with(mixture, {.dims = {"tokens=512"}}), "expert down") == Lines{"128x96x64 trans_b f32 *16"});
  CHECK(labelled(decoder_with(mixture, {}), "expert down") == Lines{"1..64 x 96 x 64 trans_b f32 *16"});
}

TEST_CASE("latent attention has keys that are deeper than its values") {
  CHECK(labelled(decoder_with(
                     R"("model_type": "deepseek_v3", "q_lora_rank": null, "kv_lora_rank": 24, "qk_nope_head_dim": 32,
      "qk_rope_head_dim": 16, "v_head_dim": 20)"),
                 "attention") == Lines{"1x192x96 trans_b f32 *2", "1x40x96 trans_b f32 *2", "1x208x24 trans_b f32 *2",
                                       "1x96x80 trans_b residual f32 *2", "1x200x48x4 trans_b variable_rhs f32 *2",
                                       "1x20x200x4 variable_rhs f32 *2"});
}

TEST_CASE("a config gets the defaults of its class, and may be nested, huge, or as Python writes it") {
  std::string labels;
  for (int i = 0; i < 3000; ++i) labels += fmt::format(R"("{}": "NaN \" x", )", i);
  const Workload nested = hugging_face_shapes(
      R"({"model_type": "gemma3", "limit": [0, Infinity], "id2label": {)" + labels +
          R"("x": NaN}, "text_config": {"model_type": "gemma3_text", "hidden_size": 3840, "num_attention_heads": 16}})",
      kOneToken);
  CHECK(labelled(nested, "query") == Lines{"1x4096x3840 trans_b f32 *26"});
  CHECK_THAT(nested.notes.at(0), mentions("only its text model"));
  CHECK(labelled(decoder_with(R"("model_type": "gemma", "hidden_act": "gelu")"), "gate") ==
        Lines{"1x256x96 trans_b gelu_tanh gate f32 *2"});
  CHECK(labelled(decoder_with(R"("model_type": "vit", "image_size": [224, 160])", {}), "patches") ==
        Lines{"140x96x768 bias f32 *1"});
}

TEST_CASE("without transformers, an unknown decoder is guessed, and the guess is stated") {
  const Workload guess = decoder_with(R"("model_type": "voodoo", "layer_types": ["conv", "full_attention"])");
  CHECK(labelled(guess, "scores") == Lines{"2x200x32x2 trans_b variable_rhs f32 *1"});
  CHECK_THAT(guess.notes.at(0), mentions("are a guess") && mentions("no Python"));
  CHECK_THAT(guess.notes.at(1), mentions("'conv'"));
}

TEST_CASE("each layer of a GGUF file has its own heads, depths and window") {
  GgufWriter gguf = gguf_of("gemma4", 4);
  gguf.setting("gemma4.attention.head_count_kv", {2, 2, 1});
  gguf.setting("gemma4.attention.sliding_window_pattern", {1, 1, 0});
  gguf.setting("gemma4.attention.sliding_window", 128);
  gguf.setting("gemma4.attention.key_length", 80);
  gguf.setting("gemma4.attention.key_length_swa", 32);
  for (const int layer : {0, 1, 2}) {
    gguf.tensor(fmt::format("blk.{}.attn_output.weight", layer), {layer < 2 ? 128 : 256, 96}, 0);
  }
  CHECK(labelled(shapes_in(gguf), "cached") ==
        Lines{"2x128x32x2 trans_b variable_rhs f32 *2", "2x32x128x2 variable_rhs f32 *2",
              "4x200x80 trans_b variable_rhs f32 *1", "4x64x200 variable_rhs f32 *1"});
}

TEST_CASE("a GGUF file gives every matrix of a layer its true type, and an activation only where that is known") {
  GgufWriter hybrid = gguf_of("qwen3next", 3);
  hybrid.setting("qwen3next.expert_used_count", 2);
  hybrid.tensor("blk.0.shortconv.in_proj.weight", {256, 288}, GgufWriter::kQ4K);
  hybrid.tensor("blk.0.shortconv.conv.weight", {3, 96}, 0);
  hybrid.tensor("blk.0.ffn_gate_up_exps.weight", {96, 128, 8}, 0);
  CHECK(described(shapes_in(hybrid)) == Lines{"1x288x256 trans_b f32_q4_k *1", "1x128x96 trans_b f32 *2"});

  GgufWriter unknown = gguf_of("bitnet-25", 3);
  unknown.layer("blk.0.", 0);
  CHECK(labelled(shapes_in(unknown), "ffn_gate") == Lines{"1x160x96 trans_b f32 *2"});
  CHECK_THAT(shapes_in(unknown).notes.at(0), mentions("lacks the activation"));
}

TEST_CASE("a Hugging Face folder gives its layers, with the heads that share keys as rows") {
  CHECK(described(hugging_face_shapes(kLlamaConfig, {.dims = {"tokens=1..3"}})) ==
        Lines{"1..3 x 96 x 96 trans_b bf16 *2", "1..3 x 32 x 96 trans_b bf16 *4",
              "1..3 x 96 x 96 trans_b residual bf16 *2", "6..9 x 2..3 x 16 x 2 trans_b variable_rhs bf16 *2",
              "6..9 x 16 x 2..3 x 2 variable_rhs bf16 *2", "3 x 1..64 x 16 x 2 trans_b variable_rhs bf16 *2",
              "3 x 16 x 1..64 x 2 variable_rhs bf16 *2", "1..3 x 160 x 96 trans_b silu gate bf16 *2",
              "1..3 x 160 x 96 trans_b bf16 *2", "1..3 x 96 x 160 trans_b residual bf16 *2",
              "1x500x96 trans_b bf16 *1"});
}

TEST_CASE("Whisper has its convolutions, an encoder of fixed length, and a decoder that attends to it") {
  const char* config = R"({"model_type": "whisper", "d_model": 48, "num_mel_bins": 10, "max_source_positions": 50,
    "encoder_layers": 2, "encoder_attention_heads": 3, "encoder_ffn_dim": 64, "vocab_size": 90,
    "decoder_layers": 1, "decoder_attention_heads": 3, "decoder_ffn_dim": 80})";
  CHECK(described(hugging_face_shapes(config, {.dims = {"tokens=1", "context=7", "batch=2"}})) ==
        Lines{"200x48x30 bias gelu f32 *1", "100x48x144 bias gelu f32 *1", "100x48x48 trans_b bias f32 *5",
              "100x48x48 trans_b f32 *3", "100x48x48 trans_b bias residual f32 *2",
              "50x50x16x6 trans_b variable_rhs f32 *2", "50x16x50x6 variable_rhs f32 *2",
              "100x64x48 trans_b bias gelu f32 *2", "100x48x64 trans_b bias residual f32 *2",
              "2x48x48 trans_b bias f32 *3", "2x48x48 trans_b f32 *1", "2x48x48 trans_b bias residual f32 *2",
              "1x7x16x6 trans_b variable_rhs f32 *1", "1x16x7x6 variable_rhs f32 *1",
              "2x80x48 trans_b bias gelu f32 *1", "2x48x80 trans_b bias residual f32 *1", "2x90x48 trans_b f32 *1",
              "1x50x16x6 trans_b variable_rhs f32 *1", "1x16x50x6 variable_rhs f32 *1"});
}

TEST_CASE("a GGUF file, whole or in parts, gives the shapes of the folder that it was made from") {
  Scratch scratch;
  scratch.add("hub/config.json", kLlamaConfig);
  GgufWriter first = llama_gguf(GgufWriter::kQ4);
  GgufWriter second;
  second.layer("blk.1.", GgufWriter::kQ4);
  scratch.add("m-00001-of-00002.gguf", first.file());
  const std::string part = scratch.add("m-00002-of-00002.gguf", second.file());
  first.layer("blk.1.", GgufWriter::kQ4);
  const std::string whole = scratch.add("no extension", first.file());

  const Lines expected = sorted_shapes(scratch / "hub", {DataType::f32_q4_0});
  CHECK(std::ranges::count(expected, "3 x 16 x 1..64 x 2 variable_rhs f32 *2") == 1);
  CHECK(sorted_shapes(whole, {}) == expected);
  CHECK(sorted_shapes(part, {}) == expected);
  CHECK(sorted_shapes(whole, {DataType::f16}) == sorted_shapes(scratch / "hub/config.json", {DataType::f16_q4_0}));
}

TEST_CASE("what a GGUF file has beyond gemmsmith is stated as a share of its weights") {
  GgufWriter gguf = llama_gguf(GgufWriter::kHalf);
  gguf.layer("blk.1.", GgufWriter::kQ3K);
  gguf.tensor("v.blk.1.attn_q.weight", {96, 1972}, GgufWriter::kHalf);  // as large as all the rest
  Scratch scratch;
  const Workload workload = read_workload(scratch.add("m.gguf", gguf.file()), {});
  REQUIRE(workload.notes.size() == 2);
  CHECK_THAT(workload.notes[0], mentions("18.7% of its weights are in Q3_K, which gemmsmith cannot run"));
  CHECK_THAT(workload.notes[1], mentions("50.0% of its weights are left out") && mentions("'v.blk.1.attn_q.weight'"));
}

TEST_CASE("a GGUF header that is cut anywhere is refused") {
  const std::string file = llama_gguf(GgufWriter::kHalf).file();
  for (std::size_t size = 0; size < file.size(); size += 7) {
    std::istringstream cut(file.substr(0, size));
    CHECK_THROWS_WITH(GgufHeader().read(cut), mentions("ends inside its GGUF header"));
  }
}

TEST_CASE("a model that cannot be read is refused with what to do") {
  const auto [name, content, message] = GENERATE(table<std::string, std::string, std::string>({
      {"config.json", R"({"model_type": "voodoo"})", "does not know the model_type 'voodoo'"},
      {"model.gguf", GgufWriter().file(), "only a vocabulary"},
      {"config.json", R"({"model_type": "bert", "hidden_size": 8})", " is missing"},
      {"model.safetensors", std::string(9, '\0'), "Give the folder with its config.json"},
      {"model.gguf", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"model.gguf", "<html>403 Forbidden</html>\n", "is not GGUF"},
      {"model.tflite", std::string("\0\0\0\0TFL3", 8), "TensorFlow Lite"},
      {"model.gguf", std::string("GGUF\0\0\0\3", 8), "not little-endian GGUF"},
      {"shapes.xlsx", "PK\3\4", "is a spreadsheet"},
  }));
  Scratch scratch;
  CHECK_THROWS_WITH(read_workload(scratch.add(name, content), {}), mentions(name) && mentions(message));
}

TEST_CASE("a dimension is given once, by a name that the model has") {
  Scratch scratch;
  const std::string config = scratch.add("config.json", kLlamaConfig);
  check_refusal({"shapes", config, "--dim", "tokens=1", "--dim", "tokens=256"}, "at most once");
  check_refusal({"shapes", config, "--dim", "frames=1"}, "tokens, context and batch");
  check_refusal({"shapes", config, "--dim", "tokens=9..2"}, "it ends before it begins");
  check_refusal({"shapes", config, "--profile"}, "are for ONNX models");
  check_refusal({"shapes", "edge", "--dim", "tokens=1"}, "is no model");
}

}  // namespace gemmsmith::testing
