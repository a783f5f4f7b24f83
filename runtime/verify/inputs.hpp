// The data that candidates are checked and timed on.
#pragma once

#include <cstdint>
#include <vector>

#include "core/problem.hpp"
#include "gemmsmith/requantization.hpp"
#include "runtime/verify/elements.hpp"

namespace gemmsmith {

/// What a matrix repeats: the numbers, and the same as the device holds them.
struct Pattern {
  std::vector<float> values = {};
  Bytes bytes = {};

  /// From the numbers as the format rounds them.
  static Pattern of(std::span<const float> numbers, const Format& format);
  [[nodiscard]] double at(std::int64_t index) const { return values[to_size(index) % values.size()]; }
};

/// The operands in the dense layout. Each matrix repeats a random pattern of its own prime length, so gigabytes take no
/// time to make and no memory to remember, while no shift by rows or tiles maps the data onto itself.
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

  /// Element `index` of C from its product, as the epilogue makes it, and the largest number on the way there.
  [[nodiscard]] Dot finished(double product, std::int64_t index) const;

  Problem problem;
  Pattern a = {}, b = {};
  /// A's bytes hold its values times this power of two. It keeps the sums small for an epilogue.
  float a_scale = 1;

  // For the quantized types only.
  std::int32_t a_zero = 0, b_zero = 0, c_zero = 0;
  std::vector<std::int32_t> bias = {};
  std::vector<Requantization> requantization = {};

  // For an epilogue only.
  Pattern float_bias = {}, gate = {}, residual = {}, channel_scales = {};
  float alpha = 1;
  static constexpr float kClampLow = -1.5F, kClampHigh = 2.5F;
};

}  // namespace gemmsmith
