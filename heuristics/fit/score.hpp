// Scores a choice for each of some shapes against the best time that was measured there.
#pragma once

#include <vector>

#include "heuristics/fit/candidates.hpp"

namespace gemmsmith {

/// Weighted as in the fit, and rounded as in the model file, so that a model gives one header before and after saving.
double weighted_geometric_mean(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                               const std::vector<double>& values);

/// `chosen` has a candidate for each of `shapes`, or null for the generic choice. One that was not measured there is
/// estimated from similar shapes. The generic choice counts as twice the shape's slowest time, and a failure as 1%.
std::vector<double> shares_of_best(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                                   const std::vector<const Candidate*>& chosen);

/// The least total time of `shapes`, with their calls, over that of the choices.
double total_time_share(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                        const std::vector<const Candidate*>& chosen);

/// The summary of the shares. `shapes` must not be empty.
Score score_of(const CandidateTable& table, const std::vector<std::size_t>& shapes,
               const std::vector<const Candidate*>& chosen);

}  // namespace gemmsmith
