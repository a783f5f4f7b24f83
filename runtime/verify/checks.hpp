// Checks of a device's result on the host. Each returns what is wrong, or nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/verify/inputs.hpp"

namespace gemmsmith {

using Fault = std::optional<std::string>;

/// Checks every element of the product of `Inputs::exact` without computing it (Freivalds): C x must equal A (B x)
/// for random weights x. The arithmetic is modulo 2^32 and the weights are odd, so one wrong element in a row always
/// shows, and several cancel about once in 2^31.
class ProductCheck {
 public:
  explicit ProductCheck(Inputs inputs);

  /// `c` holds elements of the data type, or int32 sums if that is quantized.
  [[nodiscard]] Fault check(std::span<const std::byte> c) const;
  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

 private:
  [[nodiscard]] std::string locate_fault(std::size_t row, std::span<const std::byte> bytes) const;

  Inputs inputs_;
  std::vector<std::uint32_t> weights_;
  std::vector<std::uint32_t> row_totals_;
};

/// An activation rules out that check. This compares every element with the host's epilogue of a verified product.
class EpilogueCheck {
 public:
  /// `product` has passed the `ProductCheck` of `inputs`.
  EpilogueCheck(const Inputs& inputs, std::span<const std::byte> product);
  /// The host multiplies. Of a large problem, it takes only as many rows as it can in a moment, the last among them.
  explicit EpilogueCheck(const Inputs& inputs);

  [[nodiscard]] Fault check(std::span<const std::byte> c) const;

 private:
  Problem problem_;
  std::vector<std::size_t> rows_;  ///< that are checked, counting through all batches
  std::vector<float> expected_;    ///< for those
};

/// Small whole numbers would also pass in TF32 or with half accumulators. This compares the start of the last row of
/// the product of `Inputs::realistic` with what the data type's own rounding allows.
class PrecisionCheck {
 public:
  explicit PrecisionCheck(const Inputs& inputs);

  [[nodiscard]] std::int64_t columns() const { return std::ssize(expected_); }
  [[nodiscard]] Fault check(std::span<const std::byte> last_row) const;

 private:
  Problem problem_;
  std::vector<double> expected_, allowed_;  ///< by column
};

/// Whether the 8-bit `c` is exactly what the already verified `sums` requantize to.
Fault check_requantized(const Inputs& inputs, std::span<const std::byte> sums, std::span<const std::byte> c,
                        float slack = 0);

}  // namespace gemmsmith
