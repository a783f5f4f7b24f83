// Almost equal timings can give quite different trees, which nobody can review. So a new tree replaces an earlier one
// only where that gains more than noise could.
#pragma once

#include <vector>

#include "heuristics/fit/fit_tree.hpp"

namespace gemmsmith {

/// `options.previous`, with parts of `fresh` where those are faster on `shapes`, or where a part of it can no longer be
/// used. `problems` are those of the shapes and then made-up ones, which show what tests a part needs.
FittedTree with_previous_parts(const FittedTree& fresh, const CandidateTable& table,
                               const std::vector<std::size_t>& shapes, const std::vector<Problem>& problems,
                               const FitOptions& options, std::size_t most_kernels, bool may_predict);

}  // namespace gemmsmith
