#include "workloads/models/model_config.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "workloads/models/architectures.hpp"
#include "workloads/models/transformer.hpp"

namespace gemmsmith {
namespace {

/// Python writes Infinity and NaN, which JSON lacks. No size is either, so they become null.
std::string with_finite_numbers(std::string_view text) {
  constexpr auto kWordsOfPython = std::to_array<std::string_view>({"Infinity", "-Infinity", "NaN"});
  std::string result;
  bool is_in_string = false;
  while (!text.empty()) {
    const auto* word = std::ranges::find_if(kWordsOfPython, [&](auto each) { return text.starts_with(each); });
    const bool is_word = !is_in_string && word != kWordsOfPython.end();
    const std::size_t size = std::min(is_word ? word->size() : text.front() == '\\' ? 2 : 1, text.size());
    is_in_string = is_in_string != (text.front() == '"');
    result += is_word ? "null" : text.substr(0, size);
    text.remove_prefix(size);
  }
  return result;
}

/// Leaves out what no reader asks for and what may be huge or deep, such as the names of an image model's classes.
void take_settings(const nlohmann::json& from, Json& settings) {
  constexpr std::size_t kMostSettings = 10'000;
  if (from.size() > kMostSettings) throw InputError("more than the limit of {} settings", kMostSettings);
  for (const auto& entry : from.items()) {
    const nlohmann::json& value = entry.value();
    const bool is_flat =
        value.is_primitive() || (value.is_array() && std::ranges::all_of(value, &nlohmann::json::is_primitive));
    if (!entry.key().starts_with('@')) settings[entry.key()] = is_flat ? Json(value) : Json::object();
  }
}

}  // namespace

ModelConfig::ModelConfig(std::string_view text) : settings_(std::make_shared<Json>(Json::object())) {
  nlohmann::json whole;
  try {
    whole = nlohmann::json::parse(with_finite_numbers(text));
  } catch (const nlohmann::json::exception& error) {
    throw InputError("not valid JSON: {}", json_problem(error));
  }
  if (!whole.contains("model_type")) {
    throw InputError("has no model_type, as the config.json of a Hugging Face model has");
  }
  const std::array nests{"text_config", "llm_config", "language_config"};
  const auto* nest =
      std::ranges::find_if(nests, [&](const char* key) { return whole.contains(key) && whole[key].is_object(); });
  is_nested_ = nest != nests.end();
  take_settings(is_nested_ ? whole[*nest] : whole, *settings_);
  if (is_nested_) {
    Json outer = Json::object();
    take_settings(whole, outer);
    for (const char* key : {"model_type", "architectures", "dtype", "torch_dtype", "quantization_config"}) {
      if (outer.contains(key) && (!find({key}) || key == std::string_view("architectures"))) {
        (*settings_)[key] = outer[key];
      }
    }
  }
  if (const Json* usual = usual_settings(type())) {
    for (const auto& entry : usual->items()) settings_->emplace(entry.key(), Json(entry.value()));
  }
}

DataType ModelConfig::dtype() const { return find_data_type(text({"dtype", "torch_dtype"})).value_or(DataType::f32); }

std::int64_t ModelConfig::positions() const {
  const auto field = find({"max_position_embeddings", "max_target_positions", "n_positions"});
  const std::int64_t given = field ? field->integer(-1, INT64_MAX) : 0;
  return given > 0 ? std::min(given, kMaxModelSize) : kMaxModelSize;
}

bool ModelConfig::has_class(std::string_view part) const {
  const auto names = find({"architectures"});
  return names && json_text(names->json()).find(part) != std::string::npos;
}

bool ModelConfig::generates() const {
  if (flag("use_bidirectional_attention") || !flag("is_causal", true)) return false;
  return !find({"architectures"}) || has_class("CausalLM") || has_class("LMHead") || has_class("Generation") ||
         has_class("ChatModel");
}

std::int64_t ModelConfig::size(Keys keys, std::optional<std::int64_t> usual) const {
  if (const auto field = find(keys)) return field->integer(1, kMaxModelSize);
  if (!usual) throw InputError("{} is missing", *keys.begin());
  return *usual;
}

std::int64_t ModelConfig::count(Keys keys) const {
  const auto field = find(keys);
  return field ? field->integer(0, kMaxModelSize) : 0;
}

std::string ModelConfig::text(Keys keys, const std::string& usual) const {
  const auto field = find(keys);
  return field ? field->string() : usual;
}

bool ModelConfig::flag(const char* key, bool usual) const {
  const auto field = find({key});
  return field && field->json().is_boolean() ? field->json().get<bool>() : usual;
}

std::optional<JsonField> ModelConfig::find(Keys keys) const {
  for (const char* key : keys) {
    if (auto field = JsonField(*settings_).find(key); field && !field->json().is_null()) return field;
  }
  return std::nullopt;
}

}  // namespace gemmsmith
