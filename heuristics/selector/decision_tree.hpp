// The one form of a binary decision tree: as the fit grows it, as a model holds it, and as other formats need it.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace gemmsmith {

/// A leaf, or a test with two subtrees.
template <typename Test, typename Leaf>
struct DecisionTree {
  Leaf leaf = {};
  Test test{};
  std::vector<DecisionTree> children = {};  ///< none in a leaf; else where the test holds, and where it does not

  static DecisionTree branch(Test test, DecisionTree yes, DecisionTree no) {
    DecisionTree node{{}, std::move(test)};
    node.children.reserve(2);
    node.children.push_back(std::move(yes));
    node.children.push_back(std::move(no));
    return node;
  }

  [[nodiscard]] bool is_leaf() const { return children.empty(); }

  /// The leaf that is reached if `holds` gives the answer to each test on the way.
  template <typename Holds>
  [[nodiscard]] const Leaf& leaf_for(Holds holds) const {
    const DecisionTree* node = this;
    while (!node->is_leaf()) node = &node->children[holds(node->test) ? 0 : 1];
    return node->leaf;
  }

  /// Calls `visit` with each leaf, in the order that a reader meets them.
  template <typename Visit>
  void for_each_leaf(Visit&& visit) const {
    if (is_leaf()) visit(leaf);
    for (const DecisionTree& child : children) child.for_each_leaf(visit);
  }
  template <typename Visit>
  void for_each_leaf(Visit&& visit) {
    if (is_leaf()) visit(leaf);
    for (DecisionTree& child : children) child.for_each_leaf(visit);
  }

  [[nodiscard]] std::size_t leaf_count() const {
    return is_leaf() ? 1 : children[0].leaf_count() + children[1].leaf_count();
  }
};

}  // namespace gemmsmith
