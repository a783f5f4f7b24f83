#include "heuristics/fit/least_squares.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <limits>

namespace gemmsmith {
namespace {

constexpr double kRoundingError = 1e-9;

/// A Matrix lies row by row, and Eigen's column by column.
Eigen::MatrixXd transposed(const Matrix& matrix) {
  const auto rows = static_cast<Eigen::Index>(matrix.rows());
  const auto columns = static_cast<Eigen::Index>(matrix.columns());
  return Eigen::Map<const Eigen::MatrixXf>(matrix[0].data(), columns, rows).cast<double>();
}

/// What gives each column the length 1; 0 for one of zeros.
Eigen::VectorXd scales_of(const Eigen::MatrixXd& gram) {
  return (gram.diagonal().array() > 0).select(gram.diagonal().array().rsqrt(), 0.0);
}

Eigen::MatrixXd scaled_with_ridge(const Eigen::MatrixXd& gram, const Eigen::VectorXd& scales, double ridge) {
  Eigen::MatrixXd scaled = scales.asDiagonal() * gram * scales.asDiagonal();
  scaled.diagonal().array() += ridge * ridge;
  return scaled;
}

/// Lawson and Hanson's method on the normal equations: frees the weight that would help most, solves for the free
/// ones, and steps back to where none is negative.
Eigen::VectorXd solve_non_negative(const Eigen::MatrixXd& gram, const Eigen::VectorXd& moments) {
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(moments.size());
  std::vector<int> free;
  const auto at_free = [&] { return Eigen::Map<const Eigen::ArrayXi>(free.data(), std::ssize(free)); };
  for (int turn = 0, best = 0; turn < 3 * weights.size(); ++turn) {
    Eigen::VectorXd slopes = moments - gram * weights;
    slopes(at_free()).setZero();
    if (slopes.maxCoeff(&best) <= kRoundingError) break;
    free.push_back(best);
    for (double step = 0; step < 1 && !free.empty();) {
      const Eigen::VectorXd now = weights(at_free());
      const Eigen::VectorXd wanted =
          Eigen::MatrixXd(gram(at_free(), at_free())).llt().solve(Eigen::VectorXd(moments(at_free())));
      step = (wanted.array() < 0).select(now.array() / (now - wanted).array(), 1.0).minCoeff();
      weights(at_free()) = now + step * (wanted - now);
      weights = (weights.array() > kRoundingError).select(weights, 0.0);
      std::erase_if(free, [&](int i) { return weights[i] == 0; });
    }
  }
  return weights;
}

}  // namespace

LinearFit non_negative_least_squares(const Matrix& terms, const std::vector<float>& targets, double ridge) {
  const Eigen::MatrixXd x = transposed(terms);
  const Eigen::VectorXd y = Eigen::Map<const Eigen::VectorXf>(targets.data(), x.cols()).cast<double>();
  const Eigen::MatrixXd gram = x * x.transpose();
  Eigen::VectorXd scales = scales_of(gram);
  for (Eigen::Index i = 0; i < scales.size(); ++i) {
    for (Eigen::Index earlier = 0; earlier < i; ++earlier) {
      if (gram(i, earlier) * scales[i] * scales[earlier] > 1 - kRoundingError) scales[i] = 0;
    }
  }
  const Eigen::VectorXd moments = scales.cwiseProduct(x * y);
  const Eigen::VectorXd scaled = solve_non_negative(scaled_with_ridge(gram, scales, ridge), moments);
  const Eigen::VectorXd weights = scaled.cwiseProduct(scales);
  return {{weights.begin(), weights.end()}, y.squaredNorm() - scaled.dot(moments)};
}

double leverage(const Matrix& known, std::span<const float> terms, double ridge) {
  const Eigen::MatrixXd x = transposed(known);
  const Eigen::MatrixXd gram = x * x.transpose();
  const Eigen::VectorXd scales = scales_of(gram);
  const Eigen::VectorXd row = Eigen::Map<const Eigen::VectorXf>(terms.data(), scales.size()).cast<double>();
  if ((row.array() > 0 && scales.array() == 0).any()) return std::numeric_limits<double>::infinity();
  const Eigen::VectorXd scaled = row.cwiseProduct(scales);
  return scaled.dot(scaled_with_ridge(gram, scales, ridge).llt().solve(scaled));
}

}  // namespace gemmsmith
