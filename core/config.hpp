// One point of a family's parameter space.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/json.hpp"

namespace gemmsmith {

using ParameterValues = std::vector<std::pair<std::string, std::int64_t>>;

struct Config {
  std::string family;
  ParameterValues parameters;  ///< in the manifest's order
  std::string text;            ///< the canonical name, such as "native m0=4 n0=4 k0=2"
};

Config make_config(std::string family, ParameterValues parameters);

/// The inverse of `Config::text`. Throws an InputError.
Config parse_config(std::string_view text);

Json parameters_to_json(const ParameterValues& parameters);
ParameterValues parameters_from_json(const Json& json);

void to_json(Json& json, const Config& config);
void from_json(const Json& json, Config& config);

}  // namespace gemmsmith
