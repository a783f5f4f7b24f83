// A table from elsewhere has no rules. If its family has the name of one of ours, or was imported with a manifest, it
// is held to those rules, so that a tree does not choose, say, an image for a problem that no image can hold.
#pragma once

#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

/// Gives guards and the `work` to the configurations of each such family. Where its timings break a rule, a
/// configuration is held to the largest sizes at which it ran.
void borrow_rules(Timings& timings);

}  // namespace gemmsmith
