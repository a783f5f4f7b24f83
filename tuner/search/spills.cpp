#include "tuner/search/spills.hpp"

#include <algorithm>

#include "tuner/constants.hpp"

namespace gemmsmith {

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
    const bool has_lost = history.has_time(config) && history.private_bytes(config) > limit;
    if (has_lost && history.config(config).family == family) ++losers;
  }
  return losers >= kSearch.spills_as_evidence ? std::optional(limit) : std::nullopt;
}

}  // namespace gemmsmith
