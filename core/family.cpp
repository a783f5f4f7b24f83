#include "core/family.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace gemmsmith {

Config Family::configure(const std::vector<std::int64_t>& values) const {
  ParameterValues named;
  Scope earlier;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const bool applies = parameter.when.holds(earlier);
    earlier[parameter.name] = applies ? values.at(i) : parameter.values.front();
    if (applies) named.emplace_back(parameter.name, values.at(i));
  }
  return make_config(name, std::move(named));
}

Config Family::complete(const Scope& given) const {
  std::vector<std::int64_t> values;
  values.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    values.push_back(given.contains(parameter.name) ? given.at(parameter.name) : parameter.values.front());
  }
  return configure(values);
}

std::vector<std::int64_t> Family::values_of(const Config& config) const {
  Scope known(config.parameters.begin(), config.parameters.end());
  std::vector<std::int64_t> values;
  for (const Parameter& parameter : parameters) {
    if (!known.contains(parameter.name) && parameter.when.holds(known)) {
      throw InputError("'{}' has no value for {}", config.text, parameter.name);
    }
    values.push_back(known.try_emplace(parameter.name, parameter.values.front()).first->second);
  }
  return values;
}

void to_json(Json& json, const FamilyFiles& files) {
  json = {{"manifest", files.manifest}, {"sources", files.sources}};
}

void from_json(const Json& json, FamilyFiles& files) {
  json.at("manifest").get_to(files.manifest);
  json.at("sources").get_to(files.sources);
}

}  // namespace gemmsmith
