// A selector chooses a configuration for sizes that it was never tuned on, and kernels go wrong at the edges of tiles.
#pragma once

#include <vector>

#include "kernels/kernel.hpp"

namespace gemmsmith {

/// Small problems like `tuned`, with the nearest legal sizes under, at and over a multiple of the usual tiles. More
/// follow until each stage and each temporary has been both used and left out, as with and without a split K. A size
/// stays as it is where the kernel's rules or its build demand that. In f32, one has a very short K, since the rounding
/// of a longer sum would hide that the products themselves are not exact enough.
std::vector<Problem> edge_problems(const Kernel& kernel, const Problem& tuned);

/// For a build that no larger problem has verified: those at the edges, one of them in batches, and the smallest that
/// take the manifest's `paths` and that need several work-groups along each axis. The kernel's rules allow them all.
std::vector<Problem> thorough_problems(const Kernel& kernel, const Problem& like);
/// Equal for the configurations and problems that one run of those verifies.
std::string checks_key(const Kernel& kernel, const Problem& like);

/// What else a selector may give a kernel that was tuned on `tuned`: batches, the other kind of B, and each pair of
/// transposes, as far as its rules allow. Those that show the most for the fewest builds come first.
std::vector<Problem> variants_of(const Kernel& kernel, const Problem& tuned);

/// With every part of an epilogue if it has none, and else without any.
Problem with_other_epilogue(Problem problem, const Family& family);

}  // namespace gemmsmith
