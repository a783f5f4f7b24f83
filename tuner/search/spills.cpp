#include "tuner/search/spills.hpp"

#include <algorithm>

#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

bool is_hopeless_everywhere(const SearchState& state, std::size_t config) {
  for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
    const std::optional<double> time_us = state.ranked_us(config, shape);
    if (time_us && *time_us <= kSearch.hopeless * state.best_us(shape).value_or(0)) return false;
  }
  return true;
}

}  // namespace

std::optional<std::int64_t> private_memory_limit(const SearchState& state, const std::string& family) {
  std::int64_t leaders_take = 0;
  for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
    for (const std::size_t leader : state.ranking(shape, 1)) {
      leaders_take = std::max<std::int64_t>(leaders_take, state.table().private_bytes(leader).value_or(0));
    }
  }
  const std::int64_t limit = 2 * leaders_take + kSearch.harmless_private_bytes;
  std::size_t losers = 0;
  for (std::size_t config = 0; config < state.config_count(); ++config) {
    const bool is_evidence = state.has_time(config) && state.table().private_bytes(config).value_or(0) > limit;
    if (!is_evidence || state.config(config).family != family) continue;
    if (!is_hopeless_everywhere(state, config)) return std::nullopt;
    ++losers;
  }
  return losers >= kSearch.spills_as_evidence ? std::optional(limit) : std::nullopt;
}

}  // namespace gemmsmith
