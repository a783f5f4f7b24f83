#include "core/family.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace gemmsmith {

std::vector<Expression> Stage::compiled_values() const {
  std::vector<Expression> values;
  for (const Define& define : defines) {
    if (!define.when.constant()) values.push_back(define.when);
    values.insert(values.end(), define.values.begin(), define.values.end());
  }
  return values;
}

bool Stage::takes(Operand operand) const {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    return std::holds_alternative<Operand>(argument) && std::get<Operand>(argument) == operand;
  });
}

double Family::combinations() const {
  double count = 1;
  for (const Parameter& each : parameters) count *= static_cast<double>(each.values.size());
  return count;
}

bool Family::has_code_of(const Family& other) const {
  const auto is_theirs = [&](const std::string& each) {
    return each == other.revision || other.aliases.contains(each);
  };
  return name == other.name && (is_theirs(revision) || std::ranges::any_of(aliases, is_theirs));
}

const Parameter& Family::parameter(std::string_view wanted) const {
  std::vector<std::string> names;
  for (const Parameter& each : parameters) {
    if (each.name == wanted) return each;
    names.push_back(each.name);
  }
  throw InputError("{} has no parameter '{}'; it has {}", name, wanted,
                   names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

Config Family::configure(const std::vector<std::int64_t>& values) const {
  ParameterValues named;
  Scope earlier;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const bool applies = parameter.when.holds(earlier);
    earlier[parameter.variable] = applies ? values.at(i) : parameter.usual;
    if (applies) named.emplace_back(parameter.name, values.at(i));
  }
  return make_config(name, std::move(named));
}

Config Family::complete(const Scope& given) const {
  std::vector<std::int64_t> values;
  values.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    values.push_back(given.contains(parameter.name) ? given.at(parameter.name) : parameter.usual);
  }
  return configure(values);
}

bool Family::allows(const Config& config) const { return nearest_allowed(config).text == config.text; }

Config Family::nearest_allowed(const Config& config) const {
  std::vector<std::int64_t> values = values_of(config);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] =
        std::ranges::min(parameters[i].values, {}, [&](std::int64_t each) { return std::abs(each - values[i]); });
  }
  return configure(values);
}

std::vector<std::int64_t> Family::values_of(const Config& config) const {
  const Scope given(config.parameters.begin(), config.parameters.end());
  Scope earlier;
  std::vector<std::int64_t> values;
  for (const Parameter& parameter : parameters) {
    const auto found = given.find(parameter.name);
    if (found == given.end() && parameter.when.holds(earlier)) {
      throw InputError("'{}' has no value for {}", config.text, parameter.name);
    }
    earlier[parameter.variable] = values.emplace_back(found != given.end() ? found->second : parameter.usual);
  }
  return values;
}

const Family* baseline_for(const std::vector<const Family*>& tuned, const std::vector<const Family*>& baselines) {
  const Family* usual = nullptr;
  for (const Family* baseline : baselines) {
    if (std::ranges::count(tuned, baseline->library, &Family::library) > 0) return baseline;
    if (baseline->is_usual_baseline) usual = baseline;
  }
  return usual;
}

void to_json(Json& json, const FamilyFiles& files) {
  json = {{"manifest", files.manifest}, {"sources", files.sources}};
}

void from_json(const Json& json, FamilyFiles& files) {
  json.at("manifest").get_to(files.manifest);
  json.at("sources").get_to(files.sources);
}

}  // namespace gemmsmith
