// Ranks the configurations on one shape, though the device's speed changes between measurements.
//
// A passing disturbance only adds time, so a configuration is at least as fast as its fastest sample. A lasting one,
// such as throttling, shows when configurations are timed side by side: if all that were known before are now slower,
// the device is, and the others are judged by that pace. A time that was taken alone is judged by the pace before and
// after it.
//
// The result only ranks. It is never stored, and never shown as a time.
#pragma once

#include <limits>
#include <map>
#include <vector>

#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

struct Standing {
  double time_us;    ///< the median of what was observed
  double ranked_us;  ///< what it would take while the device is at its best
  double hoped_us;   ///< the same with the benefit of the doubt, if it was only timed alone
  std::map<std::size_t, double> compared_us = {};  ///< its fastest sample, by comparison
};

/// The standings on one shape.
struct Standings {
  std::map<std::size_t, Standing> by_config = {};
  double pace = 1;  ///< how much slower than at its best the device was in the last comparison
  double leader_us = std::numeric_limits<double>::infinity();  ///< the best of those that were compared

  /// Of a configuration that was timed alone, between two comparisons with these paces.
  [[nodiscard]] Standing of_lone(double time_us, double pace_before, double pace_after) const;
};

/// `attempts` are the successful ones on a shape, in the order that they were made.
Standings standings_of(const std::vector<Attempt>& attempts);

}  // namespace gemmsmith
