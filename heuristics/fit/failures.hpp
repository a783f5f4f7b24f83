// A recorded failure is a hard limit. The fit counts one as a very large loss, which a limit on kernels or a large
// count can still outweigh, and it learns nothing from a shape that has only failures.
#pragma once

#include "heuristics/fit/fitted_tree.hpp"

namespace gemmsmith {

/// `generic` unless it has ever failed, and else the most similar configuration that has not. Throws a Failure if there
/// is none.
KernelChoice unfailed_like(const KernelChoice& generic, const CandidateTable& table);

/// Divides leaves, and adds choices, until none of `shapes` gets a choice that failed on it. `generic` is the last
/// resort. With `sizes_only`, the new tests ask about nothing else.
void avoid_failures(FittedTree& fitted, const CandidateTable& table, const std::vector<std::size_t>& shapes,
                    const KernelChoice& generic, bool sizes_only);

}  // namespace gemmsmith
