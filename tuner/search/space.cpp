#include "tuner/search/space.hpp"

#include <algorithm>

#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

std::size_t index_below(std::size_t count, Random& random) { return random() % count; }

std::int64_t neighbour_of(std::int64_t value, const std::vector<std::int64_t>& values, Random& random) {
  const auto at = static_cast<std::size_t>(std::find(values.begin(), values.end(), value) - values.begin());
  if (at == values.size() || values.size() == 1 || random() % kSearch.jump_odds == 0) {
    return values[index_below(values.size(), random)];
  }
  const bool up = at == 0 || (at + 1 < values.size() && random() % 2 == 0);
  return values[up ? at + 1 : at - 1];
}

}  // namespace

std::optional<Config> sample_config(const Family& family, Random& random, const Filter& passes) {
  for (int tries = 0; tries < kSearch.tries; ++tries) {
    std::vector<std::int64_t> values;
    for (const Parameter& each : family.parameters) {
      values.push_back(each.values[index_below(each.values.size(), random)]);
    }
    if (Config config = family.configure(values); passes(config)) return config;
  }
  return std::nullopt;
}

std::optional<Config> mutate_config(const Family& family, const Config& parent, Random& random, const Filter& passes) {
  for (int tries = 0; tries < kSearch.tries / 10 && !family.parameters.empty(); ++tries) {
    std::vector<std::int64_t> values = family.values_of(parent);

    do {
      const std::size_t which = index_below(values.size(), random);
      values[which] = neighbour_of(values[which], family.parameters[which].values, random);
    } while (random() % 2 == 0);  // parameters are coupled, as a tile is with its work-group
    if (Config config = family.nearest_allowed(family.configure(values)); passes(config)) return config;
  }
  return std::nullopt;
}

std::vector<Config> enumerate_configs(const Family& family, const Filter& passes) {
  const auto points = static_cast<std::size_t>(family.combinations());
  std::vector<Config> configs;
  for (std::size_t point = 0; point < points; ++point) {
    std::vector<std::int64_t> values;
    std::size_t rest = point;
    for (const Parameter& parameter : family.parameters) {
      values.push_back(parameter.values[rest % parameter.values.size()]);
      rest /= parameter.values.size();
    }
    if (Config config = family.configure(values); passes(config)) configs.push_back(std::move(config));
  }
  return configs;
}

}  // namespace gemmsmith
