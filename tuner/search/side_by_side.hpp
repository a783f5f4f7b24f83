// Decides between close candidates. The least of many noisy times is a lucky one, and a device's speed changes, so the
// leader of a shape is timed beside its rivals until each difference is clear, or too small to matter.
#pragma once

#include <functional>
#include <span>

#include "tuner/constants.hpp"
#include "tuner/search/state.hpp"
#include "tuner/search/trial.hpp"

namespace gemmsmith {

struct Rivalry {
  /// Configurations that are rivals whenever they are close, and not only among the fastest few.
  std::function<bool(std::size_t config)> is_favoured = [](std::size_t) { return false; };
  /// Everything is a rival that a disturbance could have set back so far. For when nothing else is left to measure.
  bool is_thorough = false;
  std::size_t most_meetings = kSearch.most_meetings;
};

/// At most `quota` comparisons, on those of `shapes` that have had the fewest for their other times. A shape that this
/// run has not measured, and that never had a comparison, is left as it is.
Trials side_by_side(const SearchState& state, std::span<const std::size_t> shapes, std::size_t quota,
                    const Rivalry& rivalry);

}  // namespace gemmsmith
