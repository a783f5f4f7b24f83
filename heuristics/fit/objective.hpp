// What a fit minimises.
#pragma once

#include "heuristics/fit/candidates.hpp"
#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

enum class Objective {
  ratio,  ///< the geometric mean of the time over the best, in which a small shape counts as much as a large one
  time,   ///< the workload's total time
};

/// `samples` has a row for each of `shapes`. For the total time, a shape weighs by its time as well as its calls.
void weigh_for(Objective objective, const CandidateTable& table, const std::vector<std::size_t>& shapes,
               Samples& samples);

/// For the total time, a loss is the share of extra time and not a logarithm.
Samples with_losses_for(Objective objective, Samples samples);

}  // namespace gemmsmith
