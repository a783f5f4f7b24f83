// A tree without guards or fallbacks, whose leaves are kernels of Arm Compute Library. A model takes this form on its
// way to the library, and an .mlgo file on its way to a model.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "acl/leaf.hpp"
#include "core/path_facts.hpp"
#include "heuristics/selector/decision_tree.hpp"

namespace gemmsmith {

/// A leaf is empty where the tree has no answer.
using Decision = DecisionTree<Expression, std::optional<AclLeaf>>;

bool operator==(const Decision& left, const Decision& right);

/// Those that have an answer, in the order that a reader meets them.
std::vector<AclLeaf> leaves_of(const Decision& decision);

/// Leaves the test out if it makes no difference.
Decision branch(const Expression& test, Decision yes, Decision no);

/// Makes a part of a tree, given what is known there.
using Subtree = std::function<Decision(const PathFacts&)>;
/// The same in place of a leaf.
using LeafSubtree = std::function<Decision(const AclLeaf&, const PathFacts&)>;

/// One test for each part of `condition` whose answer is not known. A lower limit becomes an upper one, with the sides
/// swapped.
Decision decide(const Expression& condition, const PathFacts& facts, const Subtree& yes, const Subtree& no);

}  // namespace gemmsmith
