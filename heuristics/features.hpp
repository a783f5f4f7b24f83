// What a tree may ask about a problem. Fitting sorts shapes by a feature's value; the finished test is an exact
// integer expression that cannot overflow.
#pragma once

#include <functional>
#include <vector>

#include "kernels/spec/expression.hpp"
#include "kernels/spec/problem.hpp"

namespace gemmsmith {

struct Feature {
  /// Always positive.
  std::function<double(const Problem&)> value;
  /// The test that holds where the value is at most `threshold`, which is a result of `round_up_threshold`.
  std::function<Expression(double threshold)> test;
};

/// The next number with three binary digits, such as 640, 768, 896 or 1024. Finer thresholds would claim more than
/// timings can tell, and read worse.
double round_up_threshold(double value);

/// The plainest first, since a tie goes to the earlier.
const std::vector<Feature>& features();

}  // namespace gemmsmith
