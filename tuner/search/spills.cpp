#include "tuner/search/spills.hpp"

#include <algorithm>

#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

bool is_hopeless_everywhere(const TuningHistory& history, std::size_t config) {
  for (std::size_t shape = 0; shape < history.shape_count(); ++shape) {
    const std::optional<double> time_us = history.ranked_us(config, shape);
    if (time_us && *time_us <= kSearch.hopeless * history.best_us(shape).value_or(0)) return false;
  }
  return true;
}

}  // namespace

std::optional<std::int64_t> private_memory_limit(const TuningHistory& history, const std::string& family) {
  std::int64_t leaders_take = 0;
  for (std::size_t shape = 0; shape < history.shape_count(); ++shape) {
    for (const std::size_t leader : history.ranking(shape, 1)) {
      leaders_take = std::max<std::int64_t>(leaders_take, history.private_bytes(leader));
    }
  }
  const std::int64_t limit = 2 * leaders_take + kSearch.harmless_private_bytes;
  std::size_t losers = 0;
  for (std::size_t config = 0; config < history.config_count(); ++config) {
    const bool is_evidence = history.has_time(config) && history.private_bytes(config) > limit;
    if (!is_evidence || history.config(config).family != family) continue;
    if (!is_hopeless_everywhere(history, config)) return std::nullopt;
    ++losers;
  }
  return losers >= kSearch.spills_as_evidence ? std::optional(limit) : std::nullopt;
}

}  // namespace gemmsmith
