#include "heuristics/fit/failures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/problem_fields.hpp"
#include "core/variables.hpp"
#include "kernels/catalog.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

using ShapeIndices = std::vector<std::size_t>;

class FailureAvoider {
 public:
  FailureAvoider(FittedTree& fitted, const CandidateTable& table, const KernelChoice& generic, bool sizes_only)
      : fitted_(fitted), table_(table), generic_(generic), sizes_only_(sizes_only) {
    for (const Shape& shape : table.shapes) {
      const auto has_failed = [&](const Candidate& each) {
        return each.cells[scopes_.size()].state == Cell::State::failed;
      };
      has_failure_.push_back(std::ranges::any_of(table.candidates, has_failed));
      scopes_.push_back(problem_scope(shape.problem));
    }
  }

  /// `shapes` are those that reach the node.
  void mend(Node& node, const ShapeIndices& shapes, int depth) {
    if (node.is_leaf()) node = mended(node.leaf, shapes, depth);
    if (node.is_leaf()) return;
    std::array<ShapeIndices, 2> sides;
    for (const std::size_t shape : shapes) sides.at(node.test.holds(scopes_[shape]) ? 0 : 1).push_back(shape);
    mend(node.children[0], sides[0], depth + 1);
    mend(node.children[1], sides[1], depth + 1);
  }

 private:
  [[nodiscard]] bool fails(const Leaf& leaf, std::size_t shape) const {
    if (!has_failure_[shape]) return false;
    const Candidate* source =
        fitted_.sources[fitted_.tree.choice_in(leaf, table_.shapes[shape].problem, scopes_[shape])];
    return source != nullptr && source->cells[shape].state == Cell::State::failed;
  }

  /// The leaf gets another choice if all its shapes fail, and becomes a branch if some do.
  Node mended(Leaf leaf, const ShapeIndices& shapes, int depth) {
    const auto is_failing = [&](std::size_t shape) { return fails(leaf, shape); };
    if (!shapes.empty() && std::ranges::all_of(shapes, is_failing)) leaf.contenders = {replacement(shapes)};
    if (std::ranges::any_of(shapes, is_failing)) {
      if (const auto test = dividing_test(leaf, shapes, Tree::kMaxDepth - depth)) {
        return Node::branch(*test, {leaf}, {leaf});
      }
      leaf.contenders = {place_of(nullptr)};
    }
    return {leaf};
  }

  /// One that may run the first shape. It has a time on as many as can be, and then needs no further build.
  std::size_t replacement(const ShapeIndices& shapes) {
    const Candidate* best = nullptr;
    std::tuple<int, bool, double> best_merit;
    for (const Candidate& candidate : table_.candidates) {
      const Cell& first = candidate.cells[shapes.front()];
      if (!first.is_timed() && first.state != Cell::State::unmeasured) continue;
      int timed = 0;
      double loss = 0;
      for (const std::size_t shape : shapes) {
        if (!candidate.cells[shape].is_timed()) continue;
        ++timed;
        loss += std::log(candidate.cells[shape].ranked_us);
      }
      const std::tuple merit(timed, std::ranges::count(fitted_.sources, &candidate) > 0, -loss);
      if (best == nullptr || merit > best_merit) std::tie(best, best_merit) = std::pair(&candidate, merit);
    }
    return place_of(best);
  }

  /// Among the tree's choices, to which it is added if need be. Null is the generic one.
  std::size_t place_of(const Candidate* source) {
    return fitted_.place_of(source, source != nullptr ? source->choice : generic_);
  }

  /// The exact threshold that best parts the failing shapes from the others. When few levels are left, it halves them.
  [[nodiscard]] std::optional<Expression> dividing_test(const Leaf& leaf, const ShapeIndices& shapes,
                                                        int levels) const {
    const auto all = static_cast<double>(shapes.size());
    const auto all_failing =
        static_cast<double>(std::ranges::count_if(shapes, [&](auto shape) { return fails(leaf, shape); }));
    const bool must_halve = levels < 2 * std::log2(all) + 2;
    std::optional<Expression> best;
    double least = std::numeric_limits<double>::infinity();
    for (const ProblemField& field : kProblemFields) {
      if (levels <= 0 || !field.is_variable() || (sizes_only_ && field.kind() != ProblemField::Kind::size)) continue;
      const auto value_of = [&](std::size_t shape) { return field.get(table_.shapes[shape].problem); };
      ShapeIndices sorted = shapes;
      std::ranges::sort(sorted, {}, value_of);
      double low_failing = 0;
      for (std::size_t i = 1; i < sorted.size(); ++i) {
        low_failing += fails(leaf, sorted[i - 1]) ? 1 : 0;
        if (value_of(sorted[i - 1]) == value_of(sorted[i])) continue;
        const auto low = static_cast<double>(i);
        const double cost = must_halve ? std::abs(all - 2 * low)
                                       : impurity(low_failing, low) + impurity(all_failing - low_failing, all - low);
        if (cost >= least) continue;
        least = cost;
        const Expression name = Expression::variable(std::string(field.name));
        best =
            field.kind() == ProblemField::Kind::flag ? name : at_most(std::string(field.name), value_of(sorted[i - 1]));
      }
    }
    return best;
  }

  static double impurity(double failing, double all) { return failing * (all - failing) / all; }

  FittedTree& fitted_;
  const CandidateTable& table_;
  const KernelChoice& generic_;
  bool sizes_only_;
  std::vector<Scope> scopes_;  ///< by shape
  std::vector<bool> has_failure_;
};

}  // namespace

KernelChoice unfailed_like(const KernelChoice& generic, const CandidateTable& table) {
  if (!table.ever_failed.contains(generic.config.text)) return generic;
  const Family& family = Catalog::builtin().at(generic.config.family);
  const std::vector<std::int64_t> usual = family.values_of(generic.config);
  for (std::size_t changed = 0; changed < usual.size(); ++changed) {
    // Smaller blocks ask less of a device.
    for (std::int64_t value = usual[changed] / 2; value > 0; value /= 2) {
      std::vector<std::int64_t> values = usual;
      values[changed] = value;
      KernelChoice other = KernelChoice::untuned(family.configure(values));
      if (other.is_always_legal() && !table.ever_failed.contains(other.config.text)) return other;
    }
  }
  throw Failure("a selector needs a configuration for any shape, and {} has failed, like all that resemble it",
                generic.config.text);
}

void avoid_failures(FittedTree& fitted, const CandidateTable& table, const std::vector<std::size_t>& shapes,
                    const KernelChoice& generic, bool sizes_only) {
  FailureAvoider(fitted, table, generic, sizes_only).mend(fitted.tree.root, shapes, 0);
}

}  // namespace gemmsmith
