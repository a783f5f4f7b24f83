// Limits the forms in which a selector needs a constant B, so that a layer keeps few copies of its weights.
#pragma once

#include <set>
#include <string>

#include "heuristics/fit/candidates.hpp"
#include "heuristics/fit/objective.hpp"

namespace gemmsmith {

using Packings = std::set<std::string>;

/// The `count` whose candidates do best on those of `shapes` with a constant B, or fewer if more would gain nothing.
/// Empty if there is no such shape.
Packings best_packings(const CandidateTable& table, std::vector<std::size_t> shapes, std::size_t count,
                       Objective objective);

/// The same candidates, of which those with other packings are legal only where B changes.
CandidateTable with_packings(CandidateTable table, const Packings& packings);

}  // namespace gemmsmith
