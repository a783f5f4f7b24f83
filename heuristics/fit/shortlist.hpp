// Narrows a table to the few candidates that a tree should choose its own from.
#pragma once

#include <vector>

#include "heuristics/fit/candidates.hpp"
#include "heuristics/fit/objective.hpp"
#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

struct Shortlist {
  std::vector<const Candidate*> members;  ///< the most useful first; that one is always legal, if any candidate is
  Samples samples;                        ///< with a column for each member
};

/// A leaf covers the shapes around those that it was fitted on, which is reckless with a candidate that was tried on
/// only one or two, unless a shape has nothing else.
std::vector<const Candidate*> well_measured(const CandidateTable& table, const std::vector<std::size_t>& shapes);

/// At most `size` candidates that together suit `shapes`, which must all have a time. It looks at no other shape.
/// Understudies fill the places that are left: the best set of the well measured rest, which may win on shapes that
/// were not measured.
Shortlist shortlist_for(const CandidateTable& table, const std::vector<std::size_t>& shapes, std::size_t size,
                        Objective objective, bool with_understudies = false);

}  // namespace gemmsmith
