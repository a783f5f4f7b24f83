// Problems with what each choice costs on them: measured, or estimated.
#pragma once

#include <algorithm>
#include <vector>

#include "core/problem.hpp"
#include "support/matrix.hpp"

namespace gemmsmith {

/// The loss of a choice that failed, or is illegal: more than any slowness.
inline constexpr float kFailure = 1000;

/// Turns a problem's logarithms of times into losses.
inline void make_relative(std::span<float> row) {
  const float best = std::min(std::ranges::min(row), kFailure / 2);
  for (float& loss : row) loss = loss < kFailure ? loss - best : loss;
}

struct Samples {
  std::vector<Problem> problems;
  std::vector<double> weights;  ///< 1 for an average measured shape
  /// By problem and choice: the logarithm of the time over the best, so that summing gives the geometric mean.
  Matrix losses;
  Matrix predicted{0, 0};  ///< the same by the cost formulas; it has no rows unless leaves may choose by them

  [[nodiscard]] std::size_t size() const { return problems.size(); }
  [[nodiscard]] Samples with_choices(const std::vector<std::size_t>& choices) const {
    return {problems, weights, losses.with_columns(choices), predicted.with_columns(choices)};
  }
  /// The one that a leaf with these contenders takes.
  [[nodiscard]] std::size_t choice_among(const std::vector<std::size_t>& contenders, std::size_t row) const {
    if (contenders.size() == 1) return contenders.front();
    return std::ranges::min(contenders, {}, [&](std::size_t choice) { return predicted[row][choice]; });
  }
};

}  // namespace gemmsmith
