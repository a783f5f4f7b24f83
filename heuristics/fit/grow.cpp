#include "heuristics/fit/grow.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "heuristics/constants.hpp"

namespace gemmsmith {
namespace {

constexpr double kTie = 1e-7;

using Sums = std::vector<double>;
using Indices = std::vector<std::size_t>;

class Grower {
 public:
  Grower(const Samples& samples, const Splitter& splitter, const EvidencePruner* pruner, std::size_t max_leaves,
         double leaf_penalty)
      : samples_(samples),
        splitter_(splitter),
        pruner_(pruner),
        is_close_fit_(pruner == nullptr && samples.predicted.rows() == 0),
        max_leaves_(max_leaves),
        leaf_penalty_(leaf_penalty),
        all_(samples.size()),
        losses_(samples.losses),
        speeds_(samples.size(), samples.losses.columns() + 1),
        gains_(samples.size(), 1) {
    std::iota(all_.begin(), all_.end(), 0);
    for (const std::size_t sample : all_) {
      const auto weight = static_cast<float>(samples.weights[sample]);
      const float least = std::ranges::min(losses_[sample]);
      for (std::size_t i = 0; i < losses_.columns(); ++i) {
        speeds_[sample][i] =
            weight * std::exp((is_close_fit_ ? kFit.close_sharpness : 1) * (least - losses_[sample][i]));
        losses_[sample][i] = weight * (losses_[sample][i] - least);
      }
      speeds_[sample].back() = weight;
    }
  }

  /// A greedy tree fixes its first tests before it knows the later ones, so they are revised once those are known.
  GrownTree grow() {
    GrowingNode root;
    for (std::size_t round = 0; round < (is_close_fit_ ? kFit.close_effort : 1); ++round) {
      extend(root, all_, 0);
      prune(root);
      revise(root, all_);
    }
    extend(root, all_, kFit.most_depth);  // at that depth it adds no branch
    prune(root);
    if (pruner_ != nullptr) pruner_->prune(root, all_, samples_, splitter_);
    GrownTree tree{{}, Indices(all_.size())};
    std::size_t leaves = 0;
    tree.root = emit(root, all_, leaves, tree.leaf_of);
    return tree;
  }

 private:
  /// Splits the leaves further than will be kept, and gives each node its best choice and its ways of pruning.
  void extend(GrowingNode& node, Members members, int depth) const {
    node.leaf = leaf_for(members);
    if (node.is_leaf()) {
      if (depth >= kFit.most_depth || node.leaf.loss[0] <= leaf_penalty_) return;
      const std::optional<Split> split = best_split(members);
      if (!split) return;
      node.test = *split;
      node.children.resize(2);
    }
    const std::array sides = divide(members, node.test, splitter_);
    for (const std::size_t side : {0U, 1U}) extend(node.children[side], sides[side], depth + 1);
    combine_children(node);
  }

  /// The best single choice, joined by the others that pay for their place when the formulas choose among them.
  [[nodiscard]] Growth leaf_for(Members members) const {
    Sums sums(losses_.columns());
    double weight = 0;
    for (const std::size_t member : members) {
      std::ranges::transform(sums, losses_[member], sums.begin(), std::plus());
      weight += samples_.weights[member];
    }
    const auto first = std::ranges::min_element(sums);
    Growth leaf;
    leaf.contenders.push_back(to_size(first - sums.begin()));
    leaf.loss.push_back(*first);
    leaf.left_leaves.push_back(0);
    if (samples_.predicted.rows() == 0) return leaf;

    Indices contenders = leaf.contenders;
    Indices taken(members.size(), contenders.front());
    double loss = *first + kFit.prediction_penalty * weight;
    while (contenders.size() < kFit.most_contenders) {
      const std::vector<float> changes = changes_with_each(members, contenders.back(), taken);
      const auto best = std::ranges::min_element(changes);
      const double change = *best + leaf_penalty_ * kFit.leaves_per_contender;
      if (change >= 0) break;
      contenders.push_back(to_size(best - changes.begin()));
      loss += change;
    }
    if (loss < *first) std::tie(leaf.contenders, leaf.loss[0]) = std::pair(contenders, loss);
    return leaf;
  }

  /// By choice: how the members' loss would change if it contended too. `taken` has what each member took before
  /// `newest` joined, and is brought up to date.
  [[nodiscard]] std::vector<float> changes_with_each(Members members, std::size_t newest, Indices& taken) const {
    std::vector<float> changes(losses_.columns());
    for (std::size_t at = 0; at < members.size(); ++at) {
      const std::span predicted = samples_.predicted[members[at]];
      const std::span losses = losses_[members[at]];
      if (predicted[newest] < predicted[taken[at]]) taken[at] = newest;
      const float to_beat = predicted[taken[at]];
      const float now = losses[taken[at]];
      for (std::size_t i = 0; i < changes.size(); ++i) {
        changes[i] += (losses[i] - now) * static_cast<float>(predicted[i] < to_beat);
      }
    }
    return changes;
  }

  /// By the spread of the relative speeds. Splitting by the loss itself stalls where no single test helps, as when
  /// winners alternate in bands. A test that is harder to read has to gain more.
  [[nodiscard]] std::optional<Split> best_split(Members members) const {
    return splitter_.best(members, speeds_, -kTie, [&](const Split& split, const Sums& low, const Sums& high) {
      // What moves all choices alike changes no decision.
      double sum = 0;
      double squares = 0;
      for (std::size_t i = 0; i + 1 < low.size(); ++i) {
        const double gap = low[i] * high.back() - high[i] * low.back();
        sum += gap;
        squares += gap * gap;
      }
      const double spread = squares - sum * sum / static_cast<double>(low.size() - 1);
      if (high.back() <= kTie || low.back() <= kTie) return 0.0;
      return -spread / (low.back() * high.back() * (low.back() + high.back())) *
             (1 - kFit.complexity_discount * splitter_.complexity(split));
    });
  }

  void combine_children(GrowingNode& node) const {
    const std::vector<double>& left = node.children[0].leaf.loss;
    const std::vector<double>& right = node.children[1].leaf.loss;
    const std::size_t most = std::min(max_leaves_, left.size() + right.size());
    node.leaf.loss.resize(most, std::numeric_limits<double>::infinity());
    node.leaf.left_leaves.resize(most);
    for (std::size_t l = 1; l <= left.size(); ++l) {
      for (std::size_t r = 1; r <= right.size() && l + r <= most; ++r) {
        if (left[l - 1] + right[r - 1] >= node.leaf.loss[l + r - 1]) continue;
        node.leaf.loss[l + r - 1] = left[l - 1] + right[r - 1];
        node.leaf.left_leaves[l + r - 1] = l;
      }
    }
  }

  /// Of two sizes that cost the same, the smaller stays.
  void prune(GrowingNode& root) const {
    const auto cost = [&](std::size_t leaves) {
      return root.leaf.loss[leaves - 1] + leaf_penalty_ * static_cast<double>(leaves);
    };
    std::size_t leaves = 1;
    for (std::size_t more = 2; more <= root.leaf.loss.size(); ++more) {
      if (cost(more) < cost(leaves) - kTie) leaves = more;
    }
    cut(root, leaves);
  }

  static void cut(GrowingNode& node, std::size_t leaves) {
    if (leaves == 1) return node.children.clear();
    const std::size_t left = node.leaf.left_leaves[leaves - 1];
    cut(node.children[0], left);
    cut(node.children[1], leaves - left);
  }

  /// Gives each branch the test that best shares its samples between its two subtrees as they are. A plainer test or
  /// a rounder threshold wins if it is nearly as good.
  void revise(GrowingNode& node, Members members) {
    if (node.is_leaf() || members.empty()) return;
    double all = 0;
    double low = 0;
    for (const std::size_t member : members) {
      all += gains_[member][0] = loss_under(node.children[0], member) - loss_under(node.children[1], member);
      if (splitter_.holds(node.test, member)) low += gains_[member][0];
    }
    const double penalty = leaf_penalty_ / 2 + kFit.plainer_test_share * std::max(std::min(all, 0.0) - low, 0.0);
    const auto cost_of = [&](const Split& split, const Sums& sums, const Sums&) {
      return sums[0] + penalty * splitter_.complexity(split);
    };
    node.test = splitter_.best(members, gains_, cost_of(node.test, {low}, {}) - kTie, cost_of).value_or(node.test);
    const std::array sides = divide(members, node.test, splitter_);
    for (const std::size_t side : {0U, 1U}) revise(node.children[side], sides[side]);
    // A branch that nothing takes any more gives way to the other.
    if (sides[0].empty() || sides[1].empty()) node = GrowingNode(std::move(node.children[sides[0].empty() ? 1 : 0]));
  }

  [[nodiscard]] float loss_under(const GrowingNode& top, std::size_t sample) const {
    const Growth& leaf = top.leaf_for([&](const Split& split) { return splitter_.holds(split, sample); });
    return losses_[sample][samples_.choice_among(leaf.contenders, sample)];
  }

  /// `leaves` counts those that came before.
  Node emit(const GrowingNode& node, Members members, std::size_t& leaves, Indices& leaf_of) const {
    if (node.is_leaf()) {
      for (const std::size_t member : members) leaf_of[member] = leaves;
      ++leaves;
      return {{node.leaf.contenders}};
    }
    const std::array sides = divide(members, node.test, splitter_);
    Node yes = emit(node.children[0], sides[0], leaves, leaf_of);
    return Node::branch(splitter_.test(node.test), std::move(yes), emit(node.children[1], sides[1], leaves, leaf_of));
  }

  const Samples& samples_;
  const Splitter& splitter_;
  const EvidencePruner* pruner_;
  bool is_close_fit_;  ///< thresholds have to follow formulas, which have no noise that they could overfit
  std::size_t max_leaves_;
  double leaf_penalty_;
  Indices all_;
  Matrix losses_;  ///< weighted, and less each sample's least

  Matrix speeds_;  ///< weighted, and then the weight
  Matrix gains_;   ///< what the first subtree of a branch loses more than the second
};

}  // namespace

GrownTree grow_tree(const Samples& samples, const Splitter& splitter, const EvidencePruner* pruner,
                    std::size_t max_leaves, double leaf_penalty) {
  return Grower(samples, splitter, pruner, max_leaves, leaf_penalty).grow();
}

}  // namespace gemmsmith
