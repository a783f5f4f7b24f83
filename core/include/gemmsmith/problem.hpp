// What is multiplied: C[m,n] = alpha * A[m,k] * B[k,n] + beta * C, row-major, in `b` batches.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace gemmsmith {

enum class DataType { f32, f16, f16_acc16, qasymm8, qasymm8_signed, qsymm8, qsymm8_per_channel };

/// Everything that a selector may look at.
struct Problem {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  std::int64_t b = 1;
  DataType dtype = DataType::f32;
  bool trans_a = false;      ///< A is stored as [k,m]
  bool trans_b = false;      ///< B is stored as [n,k]
  bool rhs_constant = true;  ///< B is packed once, ahead of the calls

  auto operator<=>(const Problem&) const = default;

  [[nodiscard]] double flops() const;
  /// "128x768x768", followed by the batch and by whatever differs from the defaults, except the data type.
  [[nodiscard]] std::string text() const;
};

/// Where a matrix lies in its buffer, in elements.
struct MatrixLayout {
  std::int64_t offset = 0;
  std::int64_t ld = 0;      ///< from one stored row to the next
  std::int64_t stride = 0;  ///< from one batch to the next; 0 shares one matrix among all batches
};

struct Layout {
  MatrixLayout a, b, c;

  /// No offsets and no gaps, and a B for each batch.
  static Layout dense(const Problem& problem);
};

}  // namespace gemmsmith
