// Fits one tree to some shapes of a timing table.
#pragma once

#include <optional>
#include <vector>

#include "heuristics/table/table.hpp"

namespace gemmsmith {

struct FitOptions {
  std::size_t max_kernels = 8;
  std::size_t max_leaves = 64;
  bool for_mlgo = false;  ///< only tests and configurations that Arm Compute Library has
};

struct FittedTree {
  Tree tree;
  std::vector<const Candidate*> sources;  ///< for each choice; null for a generic fallback

  [[nodiscard]] const Candidate* choice_for(const Problem& problem) const { return sources[tree.select(problem)]; }
  [[nodiscard]] std::vector<const Candidate*> choices_for(const TimingTable& table,
                                                          const std::vector<std::size_t>& shapes) const;
};

/// Legal for every problem on every device, and reasonable on most.
const KernelChoice& generic_choice();

/// Looks only at `shapes`, which must all have a time. If every measured configuration has a guard, the generic choice
/// is the fallback.
FittedTree fit_tree(const TimingTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options);

}  // namespace gemmsmith
