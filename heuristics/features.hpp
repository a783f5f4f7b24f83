// What a tree may ask about a problem. Fitting sorts shapes by a feature's value; the finished test is an exact
// integer expression that cannot overflow.
#pragma once

#include <functional>
#include <vector>

#include "kernels/spec/expression.hpp"
#include "kernels/spec/problem.hpp"

namespace gemmsmith {

struct Feature {
  std::function<double(const Problem&)> value;
  /// A test that holds for values up to `low`, and not from `high` on. Its threshold is a round number between them.
  std::function<Expression(double low, double high)> test;
  /// Values closer than this factor are not told apart.
  double resolution = 1;
};

/// The plainest first, since a tie goes to the earlier.
const std::vector<Feature>& features();

}  // namespace gemmsmith
