// A tree fitted to a few dozen shapes puts its thresholds anywhere between them. Thousands of nearby shapes, labelled
// by a forest, tell it where they belong.
#pragma once

#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

/// Adds made-up samples around the measured ones. Each of those passes on the part of its weight that is not in `kept`.
void add_neighbours(Samples& samples, const std::vector<double>& kept);

}  // namespace gemmsmith
