// Tells a change between two tunings from chance.
#pragma once

#include <vector>

#include "core/timings.hpp"

namespace gemmsmith {

/// Each time becomes the least that its cell took on the clock. Disturbances only ever add time, and a correction for
/// drift is relative to some moment of its own tuning.
Timings undisturbed(Timings timings);

/// How far the device's speed moved within the tuning, as a logarithm, going by repeats and by corrections for drift.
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
