// What a tree may ask about a problem. Fitting sorts shapes by a feature's value; the finished test is an exact
// integer expression that cannot overflow.
#pragma once

#include <functional>
#include <vector>

#include "core/expression.hpp"
#include "core/problem.hpp"
#include "support/matrix.hpp"

namespace gemmsmith {

struct Feature {
  /// Always positive.
  std::function<double(const Problem&)> value;
  /// The test that holds where the value is at most `threshold`, which is a result of `round_up_threshold`.
  std::function<Expression(double threshold)> test;
  std::int64_t Problem::*remainder_of = nullptr;  ///< the size, if it asks about a remainder
};

/// The next number with six binary digits. Finer thresholds would claim more than timings can tell.
double round_up_threshold(double value);

/// The plainest first, since a tie goes to the earlier.
const std::vector<Feature>& all_features();

/// How many of the last of those ask about remainders. Among a few shapes, one of them often fits by chance.
inline constexpr std::size_t kRemainderFeatures = 7;

/// The logarithm of each feature's value, for each problem.
Matrix feature_matrix(const std::vector<Problem>& problems);

/// The same to learn from. A remainder that only rises or only falls with its size, as on powers of two, is left at 0:
/// the size itself tells as much, and holds between the problems.
Matrix learnable_features(std::vector<Problem> problems);

}  // namespace gemmsmith
