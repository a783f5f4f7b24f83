// Random numbers that are the same with every standard library, whose distributions are not.
#pragma once

#include <random>

namespace gemmsmith {

using Random = std::mt19937_64;

/// Evenly spread in [0, 1).
inline double uniform(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

}  // namespace gemmsmith
