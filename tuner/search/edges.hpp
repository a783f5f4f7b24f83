// A selector chooses a configuration for sizes that it was never tuned on, and kernels go wrong at the edges of tiles.
#pragma once

#include <vector>

#include "kernels/kernel.hpp"

namespace gemmsmith {

/// Small problems like `tuned`, with the nearest legal sizes under, at and over a multiple of the usual tiles. A size
/// stays as it is where the kernel's rules or its build demand that.
std::vector<Problem> edge_problems(const Kernel& kernel, const Problem& tuned);

}  // namespace gemmsmith
