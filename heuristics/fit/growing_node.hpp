// A tree while it is being grown and pruned.
#pragma once

#include <array>
#include <vector>

#include "heuristics/fit/splits.hpp"

namespace gemmsmith {

/// A node, with the best way to prune below it for each number of leaves.
struct GrowingNode {
  std::size_t choice = 0;
  Split split = {};
  std::vector<GrowingNode> children = {};
  std::vector<double> loss = {};              ///< [i]: with i + 1 leaves
  std::vector<std::size_t> left_leaves = {};  ///< [i]: how many of those are under the first child

  [[nodiscard]] std::size_t choice_for(std::size_t sample, const Splitter& splitter) const {
    const GrowingNode* node = this;
    while (!node->children.empty()) node = &node->children[splitter.holds(node->split, sample) ? 0 : 1];
    return node->choice;
  }

  /// The members that go to each child.
  [[nodiscard]] std::array<std::vector<std::size_t>, 2> divide(Members members, const Splitter& splitter) const {
    std::array<std::vector<std::size_t>, 2> sides;
    for (const std::size_t member : members) sides[splitter.holds(split, member) ? 0 : 1].push_back(member);
    return sides;
  }
};

}  // namespace gemmsmith
