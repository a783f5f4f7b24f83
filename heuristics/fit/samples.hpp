// Problems with what each choice costs on them: measured, or estimated.
#pragma once

#include <vector>

#include "core/problem.hpp"
#include "support/matrix.hpp"

namespace gemmsmith {

/// The loss of a choice that failed, or is illegal: more than any slowness.
inline constexpr float kFailure = 1000;

struct Samples {
  std::vector<Problem> problems;
  std::vector<double> weights;  ///< 1 for an average measured shape
  /// By problem and choice: the logarithm of the time over the best, so that summing gives the geometric mean.
  Matrix losses;

  [[nodiscard]] std::size_t size() const { return problems.size(); }
  [[nodiscard]] Samples with_choices(const std::vector<std::size_t>& choices) const {
    return {problems, weights, losses.with_columns(choices)};
  }
};

}  // namespace gemmsmith
