// Fits one tree to some shapes of a timing table.
#pragma once

#include <optional>
#include <vector>

#include "heuristics/fit/fitted_tree.hpp"
#include "heuristics/fit/objective.hpp"
#include "heuristics/table/table.hpp"

namespace gemmsmith {

/// What a tree is to be written as, which limits what it may use.
enum class FitTarget {
  cpp,
  acl,   ///< source for Arm Compute Library, so only kernels that it has
  mlgo,  ///< and only the tests that this file has
};

struct FitOptions {
  std::size_t max_kernels = 8;
  std::size_t max_leaves = 64;
  FitTarget target = FitTarget::cpp;
  Objective objective = Objective::ratio;
  std::optional<std::size_t> max_packings = {};  ///< forms of a constant B
};

/// Learns only from `shapes`, which must all have a time. If every measured configuration has a guard, the generic
/// choice is the fallback. The tree never chooses a recorded failure, even if that takes it beyond the limits.
FittedTree fit_tree(const TimingTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options);

}  // namespace gemmsmith
