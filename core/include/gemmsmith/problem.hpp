// What is computed: C[m,n] = activation(alpha * A[m,k] * B[k,n] + beta * C + bias[n]) * gate[m,n] + residual[m,n],
// row-major, in `b` batches.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace gemmsmith {

/// docs/kernels.md defines them. Generated headers rely on the order, so a new one goes at the end.
enum class DataType {
  f32,
  f16,
  f16_acc16,
  qasymm8,
  qasymm8_signed,
  qsymm8,
  qsymm8_per_channel,
  bf16,
  f16_q4_0,
  f16_q8_0,
  f32_q4_0,
  f32_q8_0,
  u8s8_per_channel,
  f16_q5_0,
  f16_q4_k,
  f16_q6_k,
  f32_q5_0,
  f32_q4_k,
  f32_q6_k,
};

enum class Activation { none, relu, relu6, gelu, gelu_tanh, silu, clamp };

/// All that is known of a GEMM before its buffers are.
struct Problem {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  std::int64_t b = 1;
  DataType dtype = DataType::f32;
  bool trans_a = false;      ///< A is stored as [k,m]
  bool trans_b = false;      ///< B is stored as [n,k], as weights in blocks always are
  bool rhs_constant = true;  ///< B is packed once, ahead of the calls

  // The epilogue. A selector does not look at it, so each of its choices serves with any.
  bool bias = false;
  Activation activation = Activation::none;
  bool residual = false;
  bool float_output = false;  ///< for the 8-bit types, which have an epilogue only then: C holds f32
  bool gate = false;

  auto operator<=>(const Problem&) const = default;

  [[nodiscard]] double flops() const;
  /// "128x768x768", followed by the batch and by whatever differs from the defaults, except the data type.
  [[nodiscard]] std::string text() const;
};

/// The sizes of a problem that change from call to call. The smallest is the length, and the others are whole
/// multiples of it.
struct Varying {
  bool m = true;
  bool n = false;
  bool k = false;
  bool b = false;

  auto operator<=>(const Varying&) const = default;
};

/// Where a matrix lies in its buffer, in elements. For weights in blocks, all three are multiples of a block.
struct MatrixLayout {
  std::int64_t offset = 0;
  std::int64_t ld = 0;      ///< from one stored row to the next
  std::int64_t stride = 0;  ///< from one batch to the next; 0 shares one matrix among all batches

  auto operator<=>(const MatrixLayout&) const = default;
};

struct Layout {
  MatrixLayout a, b, c;  ///< a gate or a residual lies in its buffer as C does

  auto operator<=>(const Layout&) const = default;

  /// No offsets and no gaps, and a B for each batch.
  static Layout dense(const Problem& problem);
};

/// How many elements further into its buffer each matrix lies in one call than the layout says.
struct Offsets {
  std::int64_t a = 0, b = 0, c = 0, residual = 0, gate = 0;

  auto operator<=>(const Offsets&) const = default;
};

/// Some configurations read a constant B without packing it. This says which B that is.
enum class WeightStorage {
  copied,    ///< a copy, so that the caller's buffer is free afterwards whatever the configuration
  in_place,  ///< the caller's buffer, which saves the memory of the copy, and must then stay unchanged
};

}  // namespace gemmsmith
