// A table from elsewhere has no rules, so its empty cells count as not measured, and a tree may choose a configuration
// there. If they are empty because the configuration cannot run, the user has to hear of it.
#pragma once

#include <optional>
#include <string>

#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

/// A sentence, if the cells that a family without rules lacks are those that some rule on the sizes would forbid.
std::optional<std::string> pattern_in_gaps(const Timings& timings);

}  // namespace gemmsmith
