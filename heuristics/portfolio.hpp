// Chooses the few candidates that together lose the least time, if each shape takes its best one.
#pragma once

#include <vector>

#include "heuristics/table.hpp"

namespace gemmsmith {

/// A difference in `lost_time` that repeated measurements would not agree on.
inline constexpr double kNoise = 0.02;

/// The logarithm of a cell's time over the shape's best, so that summing it gives the geometric mean. A cell without a
/// time costs more than the shape's slowest, and a failed one far more.
double lost_time(const TimingTable& table, const Candidate& candidate, std::size_t shape);

/// How much each of `shapes` counts: its number of calls, scaled to a mean of 1.
std::vector<double> weights_of(const TimingTable& table, const std::vector<std::size_t>& shapes);

/// At most `size` of `eligible`, the most useful first. The first is always legal, if any of them is.
std::vector<std::size_t> choose_portfolio(const TimingTable& table, const std::vector<std::size_t>& shapes,
                                          const std::vector<std::size_t>& eligible, std::size_t size);

}  // namespace gemmsmith
