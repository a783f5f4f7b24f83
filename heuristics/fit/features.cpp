#include "heuristics/fit/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/expression_text.hpp"

namespace gemmsmith {
namespace {

using Size = std::int64_t Problem::*;

/// `pattern` is the test, with {} for the threshold.
Feature product(const char* pattern, std::vector<Size> factors) {
  return {[factors = std::move(factors)](const Problem& problem) {
            double value = 1;
            for (const Size factor : factors) value *= static_cast<double>(problem.*factor);
            return std::min(value, 0x1p60);
          },
          [pattern](double threshold) {
            return parse_expression(fmt::format(fmt::runtime(pattern), static_cast<std::int64_t>(threshold)));
          }};
}

/// Cross-multiplied. The limits on the value keep both factors small.
Feature ratio(const char* top_name, Size top, const char* bottom_name, Size bottom) {
  return {[=](const Problem& problem) {
            return std::clamp(static_cast<double>(problem.*top) / static_cast<double>(problem.*bottom), 0x1p-16,
                              0x1p16);
          },
          [=](double threshold) {
            constexpr std::int64_t kScale = 1 << 21;
            const auto scaled = static_cast<std::int64_t>(threshold * kScale);
            const std::int64_t common = std::gcd(scaled, kScale);
            return parse_expression(
                fmt::format("{} * {} <= {} * {}", kScale / common, top_name, scaled / common, bottom_name));
          }};
}

/// Sorts by the largest power of two up to 128 that divides the size, the most divisible first.
Feature divisibility(const char* name, Size size) {
  constexpr std::int64_t kLargest = 128;
  return {[=](const Problem& problem) { return kLargest / static_cast<double>(std::gcd(problem.*size, kLargest)); },
          [=](double threshold) { return parse_expression(fmt::format("{} % {} == 0", name, kLargest / threshold)); },
          size};
}

std::int64_t tiles_along(std::int64_t size, std::int64_t tile) { return (size + tile - 1) / tile; }

/// How much of the work is padding: the size in whole tiles, over the size. Beyond 2 that only says "small".
Feature padding(const char* name, Size size, std::int64_t tile) {
  return {[=](const Problem& problem) {
            return std::min(
                static_cast<double>(tiles_along(problem.*size, tile) * tile) / static_cast<double>(problem.*size), 2.0);
          },
          [=](double threshold) {
            constexpr std::int64_t kScale = 32;
            const auto scaled = static_cast<std::int64_t>(threshold * kScale);
            const std::int64_t common = std::gcd(scaled, kScale * tile);
            return parse_expression(fmt::format("{0} * ceil_div({1}, {2}) <= {3} * {1}", kScale * tile / common, name,
                                                tile, scaled / common));
          },
          size};
}

/// The number of tiles that cover C, which decides how full the device is.
Feature tile_count(std::int64_t tile) {
  return {
      [=](const Problem& p) {
        return std::min(static_cast<double>(tiles_along(p.m, tile) * tiles_along(p.n, tile)) * static_cast<double>(p.b),
                        0x1p60);
      },
      [=](double threshold) {
        return parse_expression(
            fmt::format("ceil_div(m, {0}) * ceil_div(n, {0}) <= {1} / b", tile, static_cast<std::int64_t>(threshold)));
      }};
}

Feature flag(const char* name, bool Problem::*member) {
  return {[=](const Problem& problem) { return problem.*member ? 1 : 2; },
          [=](double) { return Expression::variable(name); }};
}

}  // namespace

double round_up_threshold(double value) {
  const double unit = std::ldexp(1.0, std::ilogb(value) - 5);
  return std::ceil(value / unit) * unit;
}

const std::vector<Feature>& all_features() {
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
                                        tile_count(64),
                                        tile_count(128),
                                        divisibility("m", m),
                                        divisibility("n", n),
                                        divisibility("k", k),
                                        padding("m", m, 64),
                                        padding("n", n, 64),
                                        padding("m", m, 128),
                                        padding("n", n, 128)};
  return all;
}

Matrix feature_matrix(const std::vector<Problem>& problems) {
  Matrix matrix(0, all_features().size());
  for (const Problem& problem : problems) {
    std::ranges::transform(all_features(), matrix.add_row().begin(), [&](const Feature& feature) {
      return static_cast<float>(std::log2(feature.value(problem)));
    });
  }
  return matrix;
}

Matrix learnable_features(std::vector<Problem> problems) {
  Matrix matrix = feature_matrix(problems);
  for (std::size_t column = 0; column < matrix.columns(); ++column) {
    const Feature& feature = all_features()[column];
    if (feature.remainder_of == nullptr) continue;
    std::ranges::sort(problems, {}, feature.remainder_of);
    if (!std::ranges::is_sorted(problems, std::less(), feature.value) &&
        !std::ranges::is_sorted(problems, std::greater(), feature.value)) {
      continue;
    }
    for (std::size_t row = 0; row < matrix.rows(); ++row) matrix[row][column] = 0;
  }
  return matrix;
}

}  // namespace gemmsmith
