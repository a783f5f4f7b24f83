#include "core/config.hpp"

#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/json_field.hpp"

namespace gemmsmith {

Config make_config(std::string family, ParameterValues parameters) {
  std::string text = family;
  for (const auto& [name, value] : parameters) text += fmt::format(" {}={}", name, value);
  return {std::move(family), std::move(parameters), std::move(text)};
}

Config parse_config(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string family;
  words >> family;
  ParameterValues parameters;
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    auto& [name, value] = parameters.emplace_back(word.substr(0, equals), 0);
    const auto parsed = std::from_chars(&word[equals + 1], &word[word.size()], value);
    if (equals == std::string::npos || parsed.ec != std::errc() || *parsed.ptr != '\0') {
      throw InputError("'{}': expected NAME=NUMBER, and not '{}'", text, word);
    }
  }
  return make_config(std::move(family), std::move(parameters));
}

Json parameters_to_json(const ParameterValues& parameters) {
  Json json = Json::object();
  for (const auto& [name, value] : parameters) json[name] = value;
  return json;
}

ParameterValues parameters_from_json(const Json& json) {
  ParameterValues parameters;
  for (const JsonField& field : JsonField(json).members()) {
    parameters.emplace_back(field.key(), field.integer(INT32_MIN, INT32_MAX));
  }
  return parameters;
}

void to_json(Json& json, const Config& config) {
  json = {{"family", config.family}, {"parameters", parameters_to_json(config.parameters)}, {"config", config.text}};
}

void from_json(const Json& json, Config& config) {
  config = {json.at("family"), parameters_from_json(json.at("parameters")), json.at("config")};
}

}  // namespace gemmsmith
