// Scaling an int32 sum down to 8 bits in fixed point, bit for bit as gemmlowp, TFLite and Arm Compute Library do.
#pragma once

#include <cstdint>

#include "gemmsmith/problem.hpp"

namespace gemmsmith {

/// The factor multiplier / 2^(31 + shift).
struct Requantization {
  std::int32_t multiplier;  ///< from 2^30 to 2^31 - 1
  std::int32_t shift;       ///< from -31 to 31, to the right; TFLite's has the opposite sign

  /// From scale_a * scale_b / scale_out, which must lie between 2^-32 and 2^30. Throws a std::runtime_error.
  static Requantization from_scale(double scale);

  /// What a kernel must store for `sum`.
  [[nodiscard]] std::int32_t apply(std::int32_t sum, std::int32_t c_zero, DataType dtype) const;
};

}  // namespace gemmsmith
