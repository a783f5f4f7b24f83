#include "worker/inputs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>

namespace gemmsmith {
namespace {

constexpr std::size_t kPeriodOfA = 65521;
constexpr std::size_t kPeriodOfB = 65537;

/// Fills both patterns with values that the data type holds exactly. `draw` depends on `kind` and the data type alone,
/// so the patterns are kept: drawing them takes longer than timing a kernel.
template <typename Draw>
Inputs draw_inputs(const Problem& problem, double kind, Draw draw) {
  constexpr std::size_t kMostKept = 32;
  static std::map<std::pair<DataType, double>, std::array<std::vector<float>, 2>> kept;
  if (kept.size() > kMostKept) kept.clear();
  auto& [a, b] = kept[{problem.dtype, kind}];
  std::mt19937 random(1);
  const auto start_of = [&](std::vector<float>& pattern, const Format& format, std::size_t period,
                            std::int64_t elements) {
    if (pattern.empty()) {
      pattern.resize(period);
      for (float& value : pattern) value = draw(format, random);
      pattern = decode(encode(pattern, format), format);
    }
    return std::vector(pattern.begin(), pattern.begin() + std::min(std::ssize(pattern), elements * problem.b));
  };
  Inputs inputs{problem};
  inputs.a_pattern = start_of(a, info(problem.dtype).a, kPeriodOfA, problem.m * problem.k);
  inputs.b_pattern = start_of(b, info(problem.dtype).b, kPeriodOfB, problem.k * problem.n);
  return inputs;
}

Inputs quantized_inputs(const Problem& problem) {
  const DataTypeInfo& type = info(problem.dtype);
  Inputs inputs = draw_inputs(problem, 0, [](const Format& format, std::mt19937& random) {
    return static_cast<float>(std::uniform_int_distribution(format.lowest, format.highest)(random));
  });
  inputs.a_zero = type.a.lowest + 123;
  inputs.b_zero = has_b_zero(problem.dtype) ? type.b.lowest + 131 : 0;
  inputs.c_zero = type.c.lowest + 135;

  // Sums spread by about 74 * 74 * sqrt(k) around a mean below 20 * k. This scale saturates a few of them.
  const auto k = static_cast<double>(problem.k);
  const double scale = 60 / (5500 * std::sqrt(k) + 20 * k);
  std::mt19937 random(2);
  for (std::int64_t column = 0; column < problem.n; ++column) {
    inputs.bias.push_back(std::uniform_int_distribution(-5000, 5000)(random));
    if (column > 0 && !is_per_channel(problem.dtype)) continue;
    inputs.requantization.push_back(
        Requantization::from_scale(scale * std::uniform_real_distribution(0.5, 1.5)(random)));
  }
  return inputs;
}

}  // namespace

Inputs Inputs::exact(const Problem& problem) {
  if (is_quantized(problem.dtype)) return quantized_inputs(problem);
  // A sum of k terms spreads by sqrt(k) times the inputs' variance. Sixteen times that must still be exact.
  const DataTypeInfo& type = info(problem.dtype);
  const double largest_exact = 1 / std::max(type.accumulator.rounding, type.c.rounding);
  const double variance = largest_exact / 16 / std::sqrt(static_cast<double>(problem.k));
  const int largest = std::clamp(static_cast<int>(std::sqrt(variance)), 1, 8);
  std::uniform_int_distribution magnitude(1, largest);
  std::bernoulli_distribution is_nonzero(std::min(variance, 1.0));
  return draw_inputs(problem, largest * is_nonzero.p(), [&](const Format& /*format*/, std::mt19937& random) {
    const int sign = random() % 2 == 0 ? 1 : -1;
    return static_cast<float>(is_nonzero(random) ? sign * magnitude(random) : 0);
  });
}

Inputs Inputs::realistic(const Problem& problem) {
  if (is_quantized(problem.dtype)) return quantized_inputs(problem);
  // Away from zero, so that no device's handling of subnormal halves matters.
  std::uniform_real_distribution magnitude(0.125F, 1.0F);
  return draw_inputs(problem, 0, [&](const Format& /*format*/, std::mt19937& random) {
    const float sign = random() % 2 == 0 ? 1 : -1;
    return sign * magnitude(random);
  });
}

Inputs::Dot Inputs::dot(std::int64_t batch, std::int64_t row, std::int64_t column) const {
  const Problem& p = problem;
  const auto at = [](const std::vector<float>& pattern, std::int64_t index) -> double {
    return pattern[static_cast<std::size_t>(index) % pattern.size()];
  };
  double sum = bias.empty() ? 0 : bias[static_cast<std::size_t>(column)];
  double squares = 0;
  for (std::int64_t i = 0; i < p.k; ++i) {
    const double a = at(a_pattern, batch * p.m * p.k + (p.trans_a ? i * p.m + row : row * p.k + i));
    const double b = at(b_pattern, batch * p.k * p.n + (p.trans_b ? column * p.k + i : i * p.n + column));
    const double term = (a - a_zero) * (b - b_zero);
    sum += term;
    squares += term * term;
  }
  return {sum, std::sqrt(squares)};
}

}  // namespace gemmsmith
