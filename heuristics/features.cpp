#include "heuristics/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/spec/expression_text.hpp"

namespace gemmsmith {
namespace {

using Size = std::int64_t Problem::*;

/// The number with the fewest binary digits in the middle half, on a logarithmic scale, between `low` and `high`.
double round_between(double low, double high) {
  const double middle = std::sqrt(low * high);
  const double slack = std::pow(high / low, 0.25);
  for (double unit = std::exp2(std::floor(std::log2(middle)));; unit /= 2) {
    const double rounded = std::round(middle / unit) * unit;
    if (rounded >= middle / slack && rounded <= middle * slack) return rounded;
  }
}

/// `pattern` is the test, with {} for the threshold.
Feature product(const char* pattern, std::vector<Size> factors) {
  const double resolution = factors.size() > 1 ? 1.001 : 1;
  return {[factors = std::move(factors)](const Problem& problem) {
            double value = 1;
            for (const Size factor : factors) value *= static_cast<double>(problem.*factor);
            return std::min(value, 0x1p60);
          },
          [pattern](double low, double high) {
            return parse_expression(
                fmt::format(fmt::runtime(pattern), static_cast<std::int64_t>(round_between(low, high))));
          },
          resolution};
}

/// Cross-multiplied. The limits on the value keep both factors below 2^31.
Feature ratio(const char* top_name, Size top, const char* bottom_name, Size bottom) {
  return {[=](const Problem& problem) {
            return std::clamp(static_cast<double>(problem.*top) / static_cast<double>(problem.*bottom), 0x1p-16,
                              0x1p16);
          },
          [=](double low, double high) {
            double numerator = round_between(low, high);
            std::int64_t denominator = 1;
            while (numerator != std::floor(numerator)) {
              numerator *= 2;
              denominator *= 2;
            }
            return parse_expression(fmt::format("{} * {} <= {} * {}", denominator, top_name, numerator, bottom_name));
          },
          1.01};
}

/// Sorts by the largest power of two up to 128 that divides the size, the most divisible first.
Feature divisibility(const char* name, Size size) {
  constexpr std::int64_t kLargest = 128;
  return {[=](const Problem& problem) { return kLargest / static_cast<double>(std::gcd(problem.*size, kLargest)); },
          [=](double low, double) { return parse_expression(fmt::format("{} % {} == 0", name, kLargest / low)); }};
}

Feature flag(const char* name, bool Problem::*member) {
  return {[=](const Problem& problem) { return problem.*member ? 1 : 2; },
          [=](double, double) { return Expression::variable(name); }};
}

}  // namespace

const std::vector<Feature>& features() {
  constexpr Size m = &Problem::m;
  constexpr Size n = &Problem::n;
  constexpr Size k = &Problem::k;
  constexpr Size b = &Problem::b;
  // Three sizes can overflow when multiplied, so the rest divide the threshold, which is the same for whole numbers.
  static const std::vector<Feature> all{product("m <= {}", {m}),
                                        product("n <= {}", {n}),
                                        product("k <= {}", {k}),
                                        flag("rhs_constant", &Problem::rhs_constant),
                                        flag("trans_a", &Problem::trans_a),
                                        flag("trans_b", &Problem::trans_b),
                                        product("b <= {}", {b}),
                                        ratio("m", m, "n", n),
                                        ratio("m", m, "k", k),
                                        ratio("n", n, "k", k),
                                        product("m * n <= {} / b", {m, n, b}),
                                        product("m * n <= {} / (k * b)", {m, n, k, b}),
                                        product("n * k <= {}", {n, k}),
                                        product("m * k <= {}", {m, k}),
                                        divisibility("m", m),
                                        divisibility("n", n),
                                        divisibility("k", k)};
  return all;
}

}  // namespace gemmsmith
