#include "heuristics/fit/evidence_pruning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "heuristics/constants.hpp"
#include "heuristics/fit/nearby.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

/// What is left of the losses once each row's mean and each choice's mean are taken out. A failure leaves 0.
Matrix residuals_of(const Samples& samples, std::size_t rows) {
  Matrix residuals(rows, samples.losses.columns());
  const auto centre = [&](const std::vector<std::pair<std::size_t, std::size_t>>& cells) {
    float mean = 0;
    for (const auto& [row, i] : cells) mean += residuals[row][i] / static_cast<float>(cells.size());
    for (const auto& [row, i] : cells) residuals[row][i] -= mean;
  };
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> by_row(rows);
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> by_choice(residuals.columns());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < residuals.columns(); ++i) {
      if (samples.losses[row][i] >= kFailure) continue;
      residuals[row][i] = samples.losses[row][i];
      by_choice[i].push_back(by_row[row].emplace_back(row, i));
    }
  }
  std::ranges::for_each(by_row, centre);
  std::ranges::for_each(by_choice, centre);
  return residuals;
}

/// How alike similar shapes are, in standard deviations of what chance gives (Moran's test).
double agreement(const Matrix& residuals, const std::vector<std::vector<Neighbour>>& similar) {
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  double sum = 0;
  double squares = 0;
  for (std::size_t row = 0; row < residuals.rows(); ++row) {
    for (const Neighbour& other : similar[row]) {
      if (!pairs.emplace(std::minmax(row, other.index)).second) continue;
      const double product =
          std::inner_product(residuals[row].begin(), residuals[row].end(), residuals[other.index].begin(), 0.0);
      sum += product;
      squares += product * product;
    }
  }
  return squares > 0 ? sum / std::sqrt(squares) : 0;
}

double deviation_of(const Matrix& residuals) {
  constexpr double kMedianToDeviation = 1.48;
  std::vector<double> sizes;
  for (std::size_t row = 0; row < residuals.rows(); ++row) {
    for (const float value : residuals[row]) sizes.push_back(std::abs(value));
  }
  return kMedianToDeviation * median(sizes);
}

}  // namespace

std::optional<double> mere_noise(const Samples& samples, std::size_t measured) {
  if (measured < kFit.least_rows) return std::nullopt;
  const std::span problems = std::span(samples.problems).first(measured);
  const Matrix residuals = residuals_of(samples, measured);
  if (agreement(residuals, similar_problems({problems.begin(), problems.end()})) > kFit.significance) {
    return std::nullopt;
  }
  return deviation_of(residuals);
}

EvidencePruner::EvidencePruner(const Samples& shortlist, std::size_t measured, double noise)
    : measured_(measured), noise_(noise), least_gain_(kFit.noise / 20) {
  const double scatter = mere_noise(shortlist, measured).value_or(0);
  const std::span weights = std::span(shortlist.weights).first(measured);
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  least_gain_ += kFit.significance * (noise > 0 ? std::min(scatter, noise) : scatter) * std::sqrt(squares);
}

/// From the leaves up, a branch gives way to a leaf or to one of its subtrees if the measured samples are served as
/// well. Where several would do, the made-up samples decide.
void EvidencePruner::prune(GrowingNode& node, Members members, const Samples& samples, const Splitter& splitter) const {
  if (node.is_leaf()) return;
  const std::array sides = divide(members, node.test, splitter);
  for (const std::size_t side : {0U, 1U}) prune(node.children[side], sides[side], samples, splitter);
  const double bar = cost_of(node, members, samples, splitter).measured;
  double least_loss = std::numeric_limits<double>::infinity();
  for (const GrowingNode& simpler :
       std::array{GrowingNode{{node.leaf.contenders}}, node.children[0], node.children[1]}) {
    const Cost cost = cost_of(simpler, members, samples, splitter);
    if (cost.measured > bar || cost.loss >= least_loss) continue;
    least_loss = cost.loss;
    node = simpler;
  }
}

/// A leaf takes the luckiest choice on its samples, so it is charged what luck would gain there.
EvidencePruner::Cost EvidencePruner::cost_of(const GrowingNode& node, Members members, const Samples& samples,
                                             const Splitter& splitter) const {
  if (!node.is_leaf()) {
    const std::array sides = divide(members, node.test, splitter);
    const Cost low = cost_of(node.children[0], sides[0], samples, splitter);
    const Cost high = cost_of(node.children[1], sides[1], samples, splitter);
    return {low.measured + high.measured, low.loss + high.loss};
  }
  Cost cost;
  double squares = 0;
  for (const std::size_t member : members) {
    const double weight = samples.weights[member];
    const double loss = weight * samples.losses[member][samples.choice_among(node.leaf.contenders, member)];
    cost.loss += loss;
    if (member >= measured_) continue;
    cost.measured += loss;
    squares += weight * weight;
  }
  cost.measured += least_gain_ + kFit.significance * noise_ * std::sqrt(squares);
  return cost;
}

}  // namespace gemmsmith
