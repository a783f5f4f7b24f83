// The reference that the kernels are compared with, against values worked out here.

#include "gemmsmith/requantization.hpp"

#include "support/error.hpp"
#include "tests/helpers/catch.hpp"

namespace gemmsmith::testing {
namespace {

std::pair<std::int32_t, std::int32_t> fixed_point(double scale) {
  const Requantization result = Requantization::from_scale(scale);
  return {result.multiplier, result.shift};
}

std::int32_t requantized(std::int32_t sum, double scale, std::int32_t zero = 0,
                         DataType dtype = DataType::qasymm8_signed) {
  return Requantization::from_scale(scale).apply(sum, zero, dtype);
}

}  // namespace

TEST_CASE("a scale becomes a multiplier and a shift") {
  CHECK(fixed_point(0.5) == std::pair(1 << 30, 0));
  CHECK(fixed_point(0.09375) == std::pair(1610612736, 3));    // 0.75 / 8, and 0.75 * 2^31
  CHECK(fixed_point(3.0) == std::pair(1610612736, -2));       // 0.75 * 4
  CHECK(fixed_point(0.1) == std::pair(1717986918, 3));        // 0.8 / 8, and 0.8 * 2^31 = 1717986918.4
  CHECK(fixed_point(1 - 0x1p-40) == std::pair(1 << 30, -1));  // rounds up to 2^31, which is halved
  CHECK_THROWS_AS(Requantization::from_scale(0), InputError);
}

TEST_CASE("the multiplication rounds ties up") {
  CHECK(requantized(3, 0.5) == 2);    // 1.5
  CHECK(requantized(-3, 0.5) == -1);  // -1.5: (-3 * 2^30 + 1 - 2^30) / 2^31 is just above -2, and is truncated
  CHECK(requantized(-1, 0.5) == 0);
}

TEST_CASE("the shift rounds ties away from zero, after the first rounding") {
  CHECK(requantized(6, 0.25) == 2);    // 3, then 1.5
  CHECK(requantized(-6, 0.25) == -2);  // -3, then -1.5
  CHECK(requantized(5, 0.25) == 2);    // 1.25 would round to 1, but 2.5 becomes 3 first
  CHECK(requantized(-5, 0.25) == -1);  // -2.5 becomes -2 first
  CHECK(requantized(1000, 0.1) == 100);
}

TEST_CASE("the zero point is added before saturating") {
  CHECK(requantized(10, 3.0, -128) == -98);
  CHECK(requantized(100, 3.0, -128) == 127);
  CHECK(requantized(-100, 3.0, 127) == -128);
  CHECK(requantized(100, 3.0, 0, DataType::qasymm8) == 255);
  CHECK(requantized(-2, 0.5, 0, DataType::qasymm8) == 0);
  CHECK(requantized(2000000000, 1e8) == 127);  // the left shift saturates instead of wrapping
  CHECK(requantized(-2000000000, 1e8) == -128);
}

}  // namespace gemmsmith::testing
