// A tree fitted to a few dozen shapes puts its thresholds anywhere between them. Thousands of nearby shapes, labelled
// by a forest, tell it where they belong.
#pragma once

#include <vector>

#include "heuristics/sample.hpp"

namespace gemmsmith {

/// Made-up samples around the measured ones, with the same total weight.
std::vector<Sample> estimated_neighbours(const std::vector<Sample>& measured);

}  // namespace gemmsmith
