#include "heuristics/fit/previous.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/estimate.hpp"

namespace gemmsmith {
namespace {

/// Places among the problems, in rising order.
using Rows = std::vector<std::size_t>;

class Grafter {
 public:
  Grafter(const FittedTree& fresh, const CandidateTable& table, const std::vector<std::size_t>& shapes,
          const std::vector<Problem>& problems, const FitOptions& options, std::size_t most_kernels, bool may_predict)
      : fresh_(fresh),
        problems_(problems),
        options_(options),
        most_kernels_(most_kernels),
        may_predict_(may_predict),
        noise_(std::max<double>(table.noise_of(shapes), kFit.noise)),
        merged_(fresh) {
    for (const Problem& problem : problems) scopes_.push_back(problem_scope(problem));
    for (const KernelChoice& choice : options.previous->choices) {
      const Candidate* source = table.find(choice);
      places_.push_back(source != nullptr ? std::optional(merged_.place_of(source, source->choice)) : std::nullopt);
      if (source != nullptr && choice.cost) merged_.tree.choices[places_.back().value()].cost = choice.cost;
    }
    std::ranges::copy_if(merged_.sources, std::back_inserter(timed_), [](auto* source) { return source != nullptr; });
    measured_ = estimate_losses(table, shapes, timed_);
    weigh_for(options.objective, table, shapes, measured_);
  }

  FittedTree graft() {
    Rows all(problems_.size());
    std::iota(all.begin(), all.end(), 0);
    merged_.tree.root = usable_part(options_.previous->root, all);
    if (!is_within_limits()) return fresh_;
    improve(merged_.tree.root, all);
    return gains(choices_in(fresh_, fresh_.tree.root, all), choices_in(merged_, merged_.tree.root, all), all) ? fresh_
                                                                                                              : merged_;
  }

 private:
  [[nodiscard]] std::array<Rows, 2> sides_of(const Expression& test, const Rows& rows) const {
    std::array<Rows, 2> sides;
    for (const std::size_t row : rows) sides.at(test.holds(scopes_[row]) ? 0 : 1).push_back(row);
    return sides;
  }

  /// A part of the fresh tree, without the tests that all the rows answer alike.
  [[nodiscard]] Node fresh_part(const Node& node, const Rows& rows) const {
    if (node.is_leaf()) return node;
    const auto [yes, no] = sides_of(node.test, rows);
    if (yes.empty() || no.empty()) return fresh_part(node.children[yes.empty() ? 1 : 0], rows);
    return Node::branch(node.test, fresh_part(node.children[0], yes), fresh_part(node.children[1], no));
  }

  /// A part of the previous tree. The fresh one stands in for a configuration that is no candidate any more, and for
  /// what the format cannot hold.
  [[nodiscard]] Node usable_part(const Node& node, const Rows& rows) const {
    if (!node.is_leaf()) {
      const auto narrowed = options_.target.narrow ? options_.target.narrow(node.test, 1) : node.test;
      if (!narrowed || narrowed->text() != node.test.text()) return fresh_part(fresh_.tree.root, rows);
      const auto [yes, no] = sides_of(node.test, rows);
      return Node::branch(node.test, usable_part(node.children[0], yes), usable_part(node.children[1], no));
    }
    const auto still_there = [&](const std::vector<std::size_t>& previous) {
      std::vector<std::size_t> places;
      for (const std::size_t each : previous) {
        if (const auto place = places_[each]) places.push_back(*place);
      }
      return places;
    };
    Leaf leaf{still_there(node.leaf.contenders), still_there(node.leaf.fallbacks)};
    if (leaf.contenders.size() < node.leaf.contenders.size() || (leaf.predicts() && !may_predict_)) {
      return fresh_part(fresh_.tree.root, rows);
    }
    const std::vector<std::size_t> of_fresh = fresh_.tree.leaf_for(scopes_[rows.empty() ? 0 : rows.front()]).all();
    leaf.fallbacks.push_back(
        *std::ranges::find_if(of_fresh, [&](auto i) { return fresh_.tree.choices[i].is_always_legal(); }));
    return {leaf};
  }

  /// From the leaves up, so that no more changes than has to.
  void improve(Node& node, const Rows& rows) {
    if (!node.is_leaf()) {
      const std::array sides = sides_of(node.test, rows);
      for (const std::size_t side : {0U, 1U}) improve(node.children[side], sides[side]);
    }
    Node other = fresh_part(fresh_.tree.root, rows);
    if (!gains(choices_in(merged_, other, rows), choices_in(merged_, node, rows), rows)) return;
    std::swap(node, other);
    if (!is_within_limits()) std::swap(node, other);
  }

  static int depth_of(const Node& node) {
    return node.is_leaf() ? 0 : 1 + std::max(depth_of(node.children[0]), depth_of(node.children[1]));
  }

  [[nodiscard]] bool is_within_limits() const {
    const Tree tree = merged_.without_unused().tree;
    return tree.kernel_count() <= most_kernels_ && tree.leaf_count() <= options_.max_leaves &&
           depth_of(tree.root) <= 2 * kFit.most_depth;
  }

  /// For the measured ones among the rows.
  [[nodiscard]] std::vector<const Candidate*> choices_in(const FittedTree& fitted, const Node& part,
                                                         const Rows& rows) const {
    std::vector<const Candidate*> chosen;
    for (const std::size_t row : rows) {
      if (row >= measured_.size()) break;
      const Leaf& leaf = part.leaf_for([&](const Expression& test) { return test.holds(scopes_[row]); });
      chosen.push_back(fitted.sources[fitted.tree.choice_in(leaf, problems_[row], scopes_[row])]);
    }
    return chosen;
  }

  [[nodiscard]] double loss_of(const Candidate* source, std::size_t row) const {
    if (source == nullptr) return kFailure / 2;
    return measured_.losses[row][to_size(std::ranges::find(timed_, source) - timed_.begin())];
  }

  /// A fit takes the luckier of two equal choices, so a gain must stand out on each shape as well as in sum. It is
  /// a difference of two times, which both have the noise.
  [[nodiscard]] bool gains(const std::vector<const Candidate*>& after, const std::vector<const Candidate*>& before,
                           const Rows& rows) const {
    double gain = 0;
    double weights = 0;
    double squares = 0;
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (after[i] == before[i]) continue;
      const double weight = measured_.weights[rows[i]];
      gain += weight * (loss_of(before[i], rows[i]) - loss_of(after[i], rows[i]));
      weights += weight;
      squares += weight * weight;
    }
    return gain > noise_ * std::max(kFit.significance * std::sqrt(2 * squares), weights / 2);
  }

  const FittedTree& fresh_;
  const std::vector<Problem>& problems_;
  const FitOptions& options_;
  std::size_t most_kernels_;
  bool may_predict_;
  double noise_;
  FittedTree merged_;  ///< the fresh choices keep their places in it
  std::vector<Scope> scopes_;
  std::vector<std::optional<std::size_t>> places_;  ///< of the previous choices among the merged ones
  std::vector<const Candidate*> timed_;
  Samples measured_{{}, {}, Matrix(0, 0)};  ///< with a column for each of `timed_`
};

}  // namespace

FittedTree with_previous_parts(const FittedTree& fresh, const CandidateTable& table,
                               const std::vector<std::size_t>& shapes, const std::vector<Problem>& problems,
                               const FitOptions& options, std::size_t most_kernels, bool may_predict) {
  return Grafter(fresh, table, shapes, problems, options, most_kernels, may_predict).graft();
}

}  // namespace gemmsmith
