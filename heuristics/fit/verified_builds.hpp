// A define that depends on the sizes gives a configuration several builds. A tree may use only those that were timed.
#pragma once

#include <vector>

#include "heuristics/timings/table.hpp"

namespace gemmsmith {

/// The kernel's guard, narrowed to the builds that have a time in `cells`. There is one for each value of the sizes
/// that it compiles in. Builds that differ only in remainders share one.
std::vector<Expression> guards_of_timed_builds(const Kernel& kernel, const std::vector<Shape>& shapes,
                                               const std::vector<Cell>& cells, const std::vector<Scope>& scopes);

}  // namespace gemmsmith
