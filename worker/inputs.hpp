// The data that candidates are checked and timed on.
#pragma once

#include <cstdint>
#include <vector>

#include "core/problem.hpp"
#include "gemmsmith/requantization.hpp"
#include "worker/elements.hpp"

namespace gemmsmith {

/// A and B in the dense layout. Each repeats a random pattern of its own prime length, so gigabytes take no time to
/// make and no memory to remember, while no shift by rows or tiles maps the data onto itself.
struct Inputs {
  /// Whole numbers so small that every partial sum is exact in the data type, in any order of adding.
  /// The quantized types use their full range.
  static Inputs exact(const Problem& problem);
  /// Numbers that use the whole mantissa, since a device runs faster on simple bits.
  static Inputs realistic(const Problem& problem);

  /// One element of the product, and the root of the sum of its squared terms.
  struct Dot {
    double value;
    double magnitude;
  };
  [[nodiscard]] Dot dot(std::int64_t batch, std::int64_t row, std::int64_t column) const;

  Problem problem;
  std::vector<float> a_pattern = {}, b_pattern = {};

  // For the quantized types only.
  std::int32_t a_zero = 0, b_zero = 0, c_zero = 0;
  std::vector<std::int32_t> bias = {};
  std::vector<Requantization> requantization = {};
};

}  // namespace gemmsmith
