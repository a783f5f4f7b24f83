#include "heuristics/fit/forest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "heuristics/constants.hpp"

namespace gemmsmith {

class Forest::TreeBuilder {
 public:
  TreeBuilder(Forest& forest, const Matrix& inputs, const Matrix& targets, Random& random, std::size_t doubtful)
      : forest_(forest),
        inputs_(inputs),
        targets_(targets),
        random_(random),
        doubtful_(doubtful),
        low_sums_(targets.columns(), inputs.columns()) {}

  std::uint32_t grow(std::span<std::size_t> members) {
    const auto index = static_cast<std::uint32_t>(forest_.nodes_.size());
    forest_.nodes_.emplace_back();
    const std::vector<float> mean = mean_of(members);
    ForestNode node;
    if (members.size() > 1 && choose_split(members, mean, node)) {
      const auto is_low = [&](std::size_t member) { return inputs_[member][node.input] <= node.threshold; };
      const auto middle = std::stable_partition(members.begin(), members.end(), is_low);
      node.low = grow({members.begin(), middle});
      node.high = grow({middle, members.end()});
    } else {
      node.high = static_cast<std::uint32_t>(forest_.leaves_.rows());
      std::ranges::copy(mean, forest_.leaves_.add_row().begin());
    }
    forest_.nodes_[index] = node;
    return index;
  }

 private:
  [[nodiscard]] std::vector<float> mean_of(std::span<const std::size_t> members) const {
    std::vector<float> mean(targets_.columns());
    for (const std::size_t member : members) std::ranges::transform(mean, targets_[member], mean.begin(), std::plus());
    for (float& value : mean) value /= static_cast<float>(members.size());
    return mean;
  }

  std::vector<float> random_thresholds(std::span<const std::size_t> members) {
    const auto first = inputs_[members.front()];
    std::vector<float> least(first.begin(), first.end());
    std::vector<float> most = least;
    for (const std::size_t member : members) {
      for (std::size_t i = 0; i < least.size(); ++i) {
        least[i] = std::min(least[i], inputs_[member][i]);
        most[i] = std::max(most[i], inputs_[member][i]);
      }
    }
    for (std::size_t i = 0; i < least.size(); ++i) {
      least[i] += (most[i] - least[i]) * static_cast<float>(uniform(random_));
    }
    return least;
  }

  /// Each input offers one random threshold, and the one that best separates the targets is taken.
  bool choose_split(std::span<const std::size_t> members, const std::vector<float>& mean, ForestNode& node) {
    const std::vector<float> thresholds = random_thresholds(members);
    std::vector<float> is_low(thresholds.size());
    std::vector<float> low_counts(thresholds.size());
    for (std::size_t target = 0; target < mean.size(); ++target) std::ranges::fill(low_sums_[target], 0);
    for (const std::size_t member : members) {
      for (std::size_t i = 0; i < is_low.size(); ++i) {
        low_counts[i] += is_low[i] = inputs_[member][i] <= thresholds[i] ? 1 : 0;
      }
      for (std::size_t target = 0; target < mean.size(); ++target) {
        const float deviation = targets_[member][target] - mean[target];
        for (std::size_t i = 0; i < is_low.size(); ++i) low_sums_[target][i] += is_low[i] * deviation;
      }
    }
    constexpr float kNone = 1e-9F;
    float best = kNone;
    for (std::size_t i = 0; i < thresholds.size() - (members.size() < kFit.least_rows_for_remainders ? doubtful_ : 0);
         ++i) {
      const float pairs = low_counts[i] * (static_cast<float>(members.size()) - low_counts[i]);
      float squares = 0;
      for (std::size_t target = 0; target < mean.size(); ++target) {
        squares += low_sums_[target][i] * low_sums_[target][i];
      }
      if (pairs == 0 || squares / pairs <= best) continue;
      best = squares / pairs;
      node = {static_cast<std::uint32_t>(i), thresholds[i]};
    }
    return best > kNone;
  }

  Forest& forest_;
  const Matrix& inputs_;
  const Matrix& targets_;
  Random& random_;
  std::size_t doubtful_;
  Matrix low_sums_;  ///< by target and input
};

Forest::Forest(const Matrix& inputs, const Matrix& targets, std::size_t trees, Random& random, std::size_t doubtful)
    : leaves_(0, targets.columns()) {
  TreeBuilder builder(*this, inputs, targets, random, doubtful);
  std::vector<std::size_t> members(inputs.rows());
  while (roots_.size() < trees) {
    std::iota(members.begin(), members.end(), 0);
    roots_.push_back(builder.grow(members));
  }
}

Matrix Forest::predict(const Matrix& inputs) const {
  Matrix means(inputs.rows(), leaves_.columns());
  const float share = 1 / static_cast<float>(roots_.size());
  for (const std::uint32_t root : roots_) {
    for (std::size_t row = 0; row < inputs.rows(); ++row) {
      const ForestNode* node = &nodes_[root];
      while (node->low != 0) node = &nodes_[inputs[row][node->input] <= node->threshold ? node->low : node->high];
      for (std::size_t i = 0; i < means.columns(); ++i) means[row][i] += share * leaves_[node->high][i];
    }
  }
  return means;
}

}  // namespace gemmsmith
