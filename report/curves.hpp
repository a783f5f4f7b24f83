// How a tree does along the ranges of a workload, and what all of its GEMMs take together.
#pragma once

#include <vector>

#include "core/range.hpp"
#include "report/assessment.hpp"

namespace gemmsmith {

struct CurvePoint {
  std::int64_t length;
  double time_us;  ///< of the tree's choice
  double best_us;  ///< of the fastest that was measured
  std::size_t choice = 0;
  bool is_estimate = false;
};

struct Curve {
  Shape row;
  std::vector<CurvePoint> points;  ///< the shortest first, and at least one
};

/// For each range that has times.
std::vector<Curve> curves_of(const std::vector<Shape>& ranges, const std::vector<ShapeResult>& results);

/// The time of all calls at some lengths. A range that does not reach a length counts at its nearest, and times between
/// those that were measured are interpolated.
std::vector<CurvePoint> total_times(const std::vector<Curve>& curves, const std::vector<ShapeResult>& results);

}  // namespace gemmsmith
