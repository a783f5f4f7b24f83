#include "kernels/spec/config.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace gemmsmith {

Config make_config(std::string family, ParameterValues parameters) {
  std::string text = family;
  for (const auto& [name, value] : parameters) text += fmt::format(" {}={}", name, value);
  return {std::move(family), std::move(parameters), std::move(text)};
}

Json parameters_to_json(const ParameterValues& parameters) {
  Json json = Json::object();
  for (const auto& [name, value] : parameters) json[name] = value;
  return json;
}

ParameterValues parameters_from_json(const Json& json) {
  ParameterValues parameters;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) parameters.emplace_back(name, value);
  return parameters;
}

void to_json(Json& json, const Config& config) {
  json = {{"family", config.family}, {"parameters", parameters_to_json(config.parameters)}, {"config", config.text}};
}

void from_json(const Json& json, Config& config) {
  config = {json.at("family"), parameters_from_json(json.at("parameters")), json.at("config")};
}

}  // namespace gemmsmith
