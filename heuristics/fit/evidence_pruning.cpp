#include "heuristics/fit/evidence_pruning.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "heuristics/constants.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

/// By row: what is left of some choices' losses once the row's mean and each choice's mean are taken out.
using Residuals = std::map<std::size_t, std::vector<double>>;

void collect_choices(const GrowingNode& node, std::multiset<std::size_t>& choices) {
  if (node.children.empty()) choices.insert(node.choice);
  for (const GrowingNode& child : node.children) collect_choices(child, choices);
}

class EvidencePruner {
 public:
  EvidencePruner(const Samples& samples, const Splitter& splitter, const MeasuredRows& measured)
      : samples_(samples), splitter_(splitter), measured_(measured) {}

  /// From the leaves up, a branch gives way to a leaf or to one of its subtrees, unless it gains enough over them.
  void prune(GrowingNode& node, Members rows, double least_gain) const {
    if (node.children.empty()) return;

    const std::array sides = node.divide(rows, splitter_);
    for (const std::size_t side : {0U, 1U}) prune(node.children[side], sides[side], least_gain);

    const auto cost_of = [&](const GrowingNode& tree) {
      std::multiset<std::size_t> leaves;
      collect_choices(tree, leaves);
      double cost = least_gain * static_cast<double>(leaves.size());
      for (const std::size_t row : rows)
        cost += samples_.weights[row] * samples_.losses[row][tree.choice_for(row, splitter_)];
      return cost;
    };
    const std::array options{GrowingNode{node.choice}, node.children[0], node.children[1], node};
    node = *std::ranges::min_element(options, {}, cost_of);
  }

  /// What the best of all tests would gain if the differences among the tree's choices were noise; 0 if they are
  /// not.
  [[nodiscard]] double gain_by_chance(const GrowingNode& node, Members rows) const {
    const Residuals residuals = residuals_of(node, rows);
    if (residuals.size() < kFit.least_rows_for_noise || agreement(residuals) > kFit.least_agreement) return 0;
    std::vector<double> sizes;
    double weights = 0;
    for (const auto& [row, values] : residuals) {
      for (const double value : values) sizes.push_back(std::abs(value));
      weights += samples_.weights[row] * samples_.weights[row];
    }
    constexpr double kMedianToDeviation = 1.48;
    const double scatter = kMedianToDeviation * median(sizes);
    const double noise = measured_.noise > 0 ? std::min(scatter, measured_.noise) : scatter;
    return kFit.chance_deviations * noise * std::sqrt(weights);
  }

 private:
  [[nodiscard]] Residuals residuals_of(const GrowingNode& node, Members rows) const {
    std::multiset<std::size_t> leaves;
    collect_choices(node, leaves);
    const std::set choices(leaves.begin(), leaves.end());
    Residuals residuals;
    std::vector<double> totals(choices.size());
    for (const std::size_t row : rows) {
      std::vector<double> losses;
      for (const std::size_t choice : choices) losses.push_back(samples_.losses[row][choice]);
      if (std::ranges::max(losses) >= kFailure) continue;
      const double mean = std::reduce(losses.begin(), losses.end()) / static_cast<double>(losses.size());
      for (std::size_t i = 0; i < losses.size(); ++i) totals[i] += losses[i] -= mean;
      residuals[row] = losses;
    }
    for (auto& [row, values] : residuals) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] -= totals[i] / static_cast<double>(residuals.size());
    }
    return residuals;
  }

  /// How alike similar shapes are, in standard deviations of what chance gives (Moran's test).
  [[nodiscard]] double agreement(const Residuals& residuals) const {
    std::set<std::pair<std::size_t, std::size_t>> pairs;
    double sum = 0;
    double squares = 0;
    for (const auto& [row, values] : residuals) {
      for (const Neighbour& other : measured_.similar[row]) {
        if (!residuals.contains(other.index) || !pairs.emplace(std::minmax(row, other.index)).second) continue;
        const double product = std::inner_product(values.begin(), values.end(), residuals.at(other.index).begin(), 0.0);
        sum += product;
        squares += product * product;
      }
    }
    return squares > 0 ? sum / std::sqrt(squares) : 0;
  }

  const Samples& samples_;
  const Splitter& splitter_;
  const MeasuredRows& measured_;
};

}  // namespace

MeasuredRows::MeasuredRows(const std::vector<Problem>& problems, std::size_t count, double known_noise)
    : similar(similar_problems({problems.begin(), problems.begin() + static_cast<std::ptrdiff_t>(count)})),
      noise(known_noise) {}

void prune_without_evidence(GrowingNode& root, const Samples& samples, const Splitter& splitter,
                            const MeasuredRows& measured) {
  std::vector<std::size_t> rows(measured.similar.size());
  std::iota(rows.begin(), rows.end(), 0);
  const EvidencePruner pruner(samples, splitter, measured);
  pruner.prune(root, rows, std::max(pruner.gain_by_chance(root, rows), kFit.least_measured_gain));
}

}  // namespace gemmsmith
