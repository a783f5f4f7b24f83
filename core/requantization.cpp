#include "gemmsmith/requantization.hpp"

#include <algorithm>
#include <cmath>

#include "core/data_type.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr std::int64_t power_of_two(int exponent) { return std::int64_t{1} << exponent; }

}  // namespace

Requantization Requantization::from_scale(double scale) {
  if (std::isnan(scale) || scale < 0x1p-32 || scale > 0x1p30) {
    throw InputError("the scale {} is not between 2^-32 and 2^30", scale);
  }
  int exponent = 0;
  std::int64_t multiplier = std::llround(std::frexp(scale, &exponent) * 0x1p31);
  if (multiplier == power_of_two(31)) {
    multiplier /= 2;
    ++exponent;
  }
  return {static_cast<std::int32_t>(multiplier), -exponent};
}

std::int32_t Requantization::apply(std::int32_t sum, std::int32_t c_zero, DataType dtype) const {
  const std::int64_t raised =
      std::clamp(sum * power_of_two(std::max(-shift, 0)), -power_of_two(31), power_of_two(31) - 1);
  const std::int64_t product = raised * multiplier;
  std::int64_t result = (product + (product >= 0 ? power_of_two(30) : 1 - power_of_two(30))) / power_of_two(31);
  if (shift > 0) result = (result + (result >= 0 ? 1 : -1) * power_of_two(shift - 1)) / power_of_two(shift);
  const Format& c = info(dtype).c;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(result + c_zero, c.lowest, c.highest));
}

}  // namespace gemmsmith
