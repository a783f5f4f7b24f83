#include "kernels/spec/family.hpp"

#include <nlohmann/json.hpp>

namespace gemmsmith {

Config Family::configure(const std::vector<std::int64_t>& values) const {
  ParameterValues named;
  for (std::size_t i = 0; i < parameters.size(); ++i) named.emplace_back(parameters[i].name, values.at(i));
  return make_config(name, std::move(named));
}

void to_json(Json& json, const FamilyFiles& files) {
  json = {{"manifest", files.manifest}, {"sources", files.sources}};
}

void from_json(const Json& json, FamilyFiles& files) {
  json.at("manifest").get_to(files.manifest);
  json.at("sources").get_to(files.sources);
}

}  // namespace gemmsmith
