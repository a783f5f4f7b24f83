#include "heuristics/grow.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "heuristics/features.hpp"

namespace gemmsmith {
namespace {

constexpr double kTie = 1e-9;

/// Splitting by loss goes straight for the goal, but stalls where no single test helps, as when winners alternate in
/// bands. Splitting by the spread of relative speeds does not, so both are grown.
enum class Criterion { loss, spread };

/// Sums over a set of samples, for each choice.
struct Totals {
  explicit Totals(std::size_t choices) : sums(choices) {}

  void add(double sample_weight, const std::vector<double>& values) {
    weight += sample_weight;
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += sample_weight * values[i];
  }

  /// Lower is better, and only differences matter.
  [[nodiscard]] double badness(Criterion criterion) const {
    if (criterion == Criterion::loss) return *std::min_element(sums.begin(), sums.end());
    return -std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / weight;
  }

  double weight = 0;
  std::vector<double> sums;
};

struct Split {
  std::size_t feature = 0;
  double threshold = 0;
};

/// A node of the overgrown tree, with the best way to prune below it for each number of leaves.
struct Growth {
  std::size_t choice = 0;
  Split split = {};
  std::vector<Growth> children = {};
  std::vector<double> loss = {};              ///< [i]: with i + 1 leaves
  std::vector<std::size_t> left_leaves = {};  ///< [i]: how many of those are under the first child
};

class Grower {
 public:
  Grower(const std::vector<Sample>& samples, Criterion criterion, std::size_t max_leaves, double leaf_price)
      : samples_(samples), criterion_(criterion), max_leaves_(max_leaves), leaf_price_(leaf_price) {
    for (const Sample& sample : samples) {
      std::vector<double>& target = targets_.emplace_back(sample.losses);
      if (criterion == Criterion::spread) {
        for (double& value : target) value = std::exp(-value);
      }
    }
    for (const Feature& feature : features()) {
      std::vector<double>& values = values_.emplace_back();
      for (const Sample& sample : samples) values.push_back(round_up_threshold(feature.value(sample.problem)));
    }
  }

  [[nodiscard]] GrownTree grow() const {
    std::vector<std::size_t> all(samples_.size());
    std::iota(all.begin(), all.end(), 0);
    const Growth root = overgrow(all, 0);
    const auto cost = [&](std::size_t leaves) {
      return root.loss[leaves - 1] + leaf_price_ * static_cast<double>(leaves);
    };
    std::size_t leaves = 1;
    for (std::size_t more = 2; more <= root.loss.size(); ++more) {
      if (cost(more) < cost(leaves) - kTie) leaves = more;
    }
    GrownTree tree{{}, cost(leaves)};
    emit(root, leaves, tree.nodes);
    return tree;
  }

 private:
  [[nodiscard]] Growth overgrow(std::vector<std::size_t> members, int depth) const {
    constexpr int kMaxDepth = 12;  // deeper nesting is no longer read
    Totals losses(targets_.front().size());
    double unavoidable = 0;
    for (const std::size_t member : members) {
      const Sample& sample = samples_[member];
      losses.add(sample.weight, sample.losses);
      unavoidable += sample.weight * *std::min_element(sample.losses.begin(), sample.losses.end());
    }
    const auto best = std::min_element(losses.sums.begin(), losses.sums.end());
    Growth node{.choice = to_size(best - losses.sums.begin()), .loss = {*best}, .left_leaves = {0}};
    if (depth == kMaxDepth || *best - unavoidable <= leaf_price_) return node;
    const std::optional<Split> split = best_split(members);
    if (!split) return node;

    node.split = *split;
    const auto goes_left = [&](std::size_t member) { return values_[split->feature][member] <= split->threshold; };
    const auto middle = std::stable_partition(members.begin(), members.end(), goes_left);
    node.children.push_back(overgrow({members.begin(), middle}, depth + 1));
    node.children.push_back(overgrow({middle, members.end()}, depth + 1));
    combine_children(node);
    return node;
  }

  [[nodiscard]] std::optional<Split> best_split(std::vector<std::size_t> members) const {
    Totals all(targets_.front().size());
    for (const std::size_t member : members) all.add(samples_[member].weight, targets_[member]);
    std::optional<Split> best;
    double least = all.badness(criterion_);
    for (std::size_t feature = 0; feature < values_.size(); ++feature) {
      const std::vector<double>& values = values_[feature];
      std::stable_sort(members.begin(), members.end(), [&](auto x, auto y) { return values[x] < values[y]; });
      Totals left(all.sums.size());
      Totals right = all;
      for (std::size_t i = 0; i + 1 < members.size(); ++i) {
        left.add(samples_[members[i]].weight, targets_[members[i]]);
        right.add(-samples_[members[i]].weight, targets_[members[i]]);
        if (values[members[i]] == values[members[i + 1]]) continue;
        if (const double badness = left.badness(criterion_) + right.badness(criterion_); badness < least - kTie) {
          least = badness;
          best = {feature, values[members[i]]};
        }
      }
    }
    return best;
  }

  void combine_children(Growth& node) const {
    const std::vector<double>& left = node.children[0].loss;
    const std::vector<double>& right = node.children[1].loss;
    const std::size_t most = std::min(max_leaves_, left.size() + right.size());
    node.loss.resize(most, std::numeric_limits<double>::infinity());
    node.left_leaves.resize(most);
    for (std::size_t l = 1; l <= left.size(); ++l) {
      for (std::size_t r = 1; r <= right.size() && l + r <= most; ++r) {
        if (left[l - 1] + right[r - 1] >= node.loss[l + r - 1]) continue;
        node.loss[l + r - 1] = left[l - 1] + right[r - 1];
        node.left_leaves[l + r - 1] = l;
      }
    }
  }

  static std::size_t emit(const Growth& growth, std::size_t leaves, std::vector<Node>& nodes) {
    const std::size_t index = nodes.size();
    nodes.push_back({.choice = growth.choice});
    if (leaves == 1) return index;
    const std::size_t left = growth.left_leaves[leaves - 1];
    Node branch{features()[growth.split.feature].test(growth.split.threshold)};
    branch.if_true = emit(growth.children[0], left, nodes);
    branch.if_false = emit(growth.children[1], leaves - left, nodes);
    nodes[index] = branch;
    return index;
  }

  const std::vector<Sample>& samples_;
  Criterion criterion_;
  std::size_t max_leaves_;
  double leaf_price_;
  std::vector<std::vector<double>> targets_;  ///< by sample: what the criterion sums
  std::vector<std::vector<double>> values_;   ///< by feature and sample
};

}  // namespace

GrownTree grow_tree(const std::vector<Sample>& samples, std::size_t max_leaves, double leaf_price) {
  GrownTree by_loss = Grower(samples, Criterion::loss, max_leaves, leaf_price).grow();
  GrownTree by_spread = Grower(samples, Criterion::spread, max_leaves, leaf_price).grow();
  return by_spread.cost < by_loss.cost - kTie ? by_spread : by_loss;
}

}  // namespace gemmsmith
