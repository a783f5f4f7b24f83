// Turns a timing table, with its gaps and spikes, into a loss for every cell.
#pragma once

#include <vector>

#include "heuristics/fit/candidates.hpp"
#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

/// A sample for each of `shapes`, with a column for each of `candidates`. It looks at no other shape.
///
/// A cell that was not measured is estimated from similar shapes, with a penalty that grows with their distance. A time
/// that very similar shapes all contradict is a spike, and is brought into their range.
Samples estimate_losses(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                        const std::vector<const Candidate*>& candidates);

}  // namespace gemmsmith
