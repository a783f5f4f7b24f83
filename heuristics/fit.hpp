// Fits one tree to some shapes of a timing table.
#pragma once

#include <optional>
#include <vector>

#include "heuristics/table.hpp"

namespace gemmsmith {

struct FitOptions {
  std::size_t max_kernels = 8;
  std::size_t max_leaves = 64;
};

struct FittedTree {
  Tree tree;
  std::vector<const Candidate*> sources;  ///< for each choice; null for a generic fallback

  /// What the table says about the tree's choice for one of its shapes.
  [[nodiscard]] Cell chosen_cell(const TimingTable& table, std::size_t shape) const;
};

/// Legal for every problem on every device, and reasonable on most.
const Choice& generic_choice();

/// Looks only at `shapes`, which must all have a time. If every measured configuration has a guard, the generic choice
/// is the fallback.
FittedTree fit_tree(const TimingTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options);

}  // namespace gemmsmith
