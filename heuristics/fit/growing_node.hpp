// A tree while it is being grown and pruned.
#pragma once

#include <array>
#include <vector>

#include "heuristics/fit/splits.hpp"
#include "heuristics/selector/decision_tree.hpp"

namespace gemmsmith {

/// What a node would choose as a leaf, and the best way to prune below it for each number of leaves.
struct Growth {
  std::vector<std::size_t> contenders = {};
  std::vector<double> loss = {};              ///< [i]: with i + 1 leaves
  std::vector<std::size_t> left_leaves = {};  ///< [i]: how many of those are under the first child
};

using GrowingNode = DecisionTree<Split, Growth>;

/// The members that go to each side of a split.
inline std::array<std::vector<std::size_t>, 2> divide(Members members, const Split& split, const Splitter& splitter) {
  std::array<std::vector<std::size_t>, 2> sides;
  for (const std::size_t member : members) sides[splitter.holds(split, member) ? 0 : 1].push_back(member);
  return sides;
}

}  // namespace gemmsmith
