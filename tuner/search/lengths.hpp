// Which lengths of a workload's ranges the search turns to, beyond those that the ranges are sampled at.
#pragma once

#include <vector>

#include "tuner/search/state.hpp"

namespace gemmsmith {

/// At most `count` new shapes within the ranges, spread evenly over their octaves, each with a count of 0.
std::vector<Shape> lengths_between(const std::vector<Shape>& ranges, const std::vector<Shape>& own, std::size_t count);

/// Bisects the ranges, to find where the winner changes.
class Bisection {
 public:
  Bisection(const SearchState& state, const std::vector<Shape>& ranges);

  /// Between each two neighbouring lengths that were compared and have different winners, the shape in the middle.
  [[nodiscard]] std::vector<std::size_t> next_shapes() const;

 private:
  [[nodiscard]] bool suits(std::size_t config, std::size_t shape) const;

  const SearchState& state_;
  std::vector<std::vector<std::size_t>> shapes_;  ///< by range, the shortest first
};

}  // namespace gemmsmith
