// A table from elsewhere has no rules. If its family has the name of one of ours, it is held to ours, so that a tree
// does not choose, say, an image for a problem that no image can hold.
#pragma once

#include "kernels/spec/timings.hpp"

namespace gemmsmith {

/// For each family without a manifest: the rules that speak only of parameters that it has, and that no timing breaks.
void borrow_rules(Timings& timings);

}  // namespace gemmsmith
