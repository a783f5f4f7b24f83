// Tells a change between two tunings from chance.
#pragma once

#include <vector>

#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

/// Each time becomes the least that its cell took, since disturbances only ever add time.
Timings undisturbed(Timings timings);

/// How far the device's speed moved within the tuning, as a logarithm, going by repeats.
double swing_of(const Timings& timings);

/// A standard deviation that real changes to some of the values widen little. 0 for fewer than four.
double scatter_of(const std::vector<double>& values);

struct Threshold {
  double tolerance;
  double noise;        ///< the standard deviation of the logarithm of one ratio
  double swing = 0;    ///< which a few bad moments can explain
  double control = 0;  ///< the change of the baseline, which a busy machine slows too

  /// For the middle of so many pairs, which is one of `looks` such figures.
  [[nodiscard]] bool is_passed(double log_ratio, std::size_t looks, std::size_t pairs = 1) const;
};

}  // namespace gemmsmith
