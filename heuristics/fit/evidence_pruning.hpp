// No leaf without evidence. A tree is grown on made-up shapes too, which place its thresholds well, but would also give
// it leaves for the whims of the forest that labelled them. So each test has to pay on the measured shapes alone.
#pragma once

#include "heuristics/fit/growing_node.hpp"
#include "heuristics/table/nearby.hpp"

namespace gemmsmith {

/// The samples that were measured, which come first.
struct MeasuredRows {
  MeasuredRows(const std::vector<Problem>& problems, std::size_t count, double known_noise);

  std::vector<std::vector<Neighbour>> similar;  ///< by row
  double noise;                                 ///< between repeated timings; 0 if it is unknown
};

/// If similar shapes agree no better on the winner than any two do, a test must gain more than noise could.
void prune_without_evidence(GrowingNode& root, const Samples& samples, const Splitter& splitter,
                            const MeasuredRows& measured);

}  // namespace gemmsmith
