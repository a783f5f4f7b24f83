// Least squares with weights that must not be negative.
#pragma once

#include <vector>

#include "support/matrix.hpp"

namespace gemmsmith {

struct LinearFit {
  std::vector<double> weights;  ///< by column
  double error;                 ///< the sum of squares that is left
};

/// The weights with which the columns of `terms` add up to about `targets`. Each column is scaled to the length 1, and
/// `ridge` times its weight then counts as one more error. A column that repeats an earlier one gets no weight.
LinearFit non_negative_least_squares(const Matrix& terms, const std::vector<float>& targets, double ridge);

/// The variance of what a fit to the rows of `known` would predict for `terms`, if each of those rows has a variance of
/// 1. It is infinite if there is a term that none of them has.
double leverage(const Matrix& known, std::span<const float> terms, double ridge);

}  // namespace gemmsmith
