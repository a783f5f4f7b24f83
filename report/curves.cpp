#include "report/curves.hpp"

#include <algorithm>
#include <cmath>

namespace gemmsmith {
namespace {

std::optional<CurvePoint> point_of(const ShapeResult& result, std::int64_t length) {
  if (result.chosen.is_timed()) return CurvePoint{length, result.chosen.time_us, result.best_us, result.choice};
  if (result.chosen.state != Cell::State::unmeasured || !result.share) return std::nullopt;
  return CurvePoint{length, result.best_us / *result.share, result.best_us, result.choice, true};
}

double time_at(const std::vector<CurvePoint>& points, std::int64_t length, double CurvePoint::*time) {
  const auto above = std::ranges::lower_bound(points, length, {}, &CurvePoint::length);
  if (above == points.begin()) return points.front().*time;
  if (above == points.end()) return points.back().*time;
  const CurvePoint& below = *std::prev(above);
  return std::lerp(below.*time, (*above).*time,
                   static_cast<double>(length - below.length) / static_cast<double>(above->length - below.length));
}

}  // namespace

std::vector<Curve> curves_of(const std::vector<Shape>& ranges, const std::vector<ShapeResult>& results) {
  std::vector<Curve> curves;
  for (const Shape& row : ranges) {
    const Range range = range_of(row);
    Curve curve{row, {}};
    for (const ShapeResult& result : results) {
      if (!range.contains(result.shape.problem)) continue;
      if (const auto point = point_of(result, range.length_of(result.shape.problem))) curve.points.push_back(*point);
    }
    std::ranges::sort(curve.points, {}, &CurvePoint::length);
    if (!curve.points.empty()) curves.push_back(std::move(curve));
  }
  return curves;
}

std::vector<CurvePoint> total_times(const std::vector<Curve>& curves, const std::vector<ShapeResult>& results) {
  CurvePoint fixed{0, 0, 0};
  const auto add = [](CurvePoint& total, std::int64_t calls, double time_us, double best_us) {
    total.time_us += static_cast<double>(calls) * time_us;
    total.best_us += static_cast<double>(calls) * best_us;
  };
  std::set<std::int64_t> lengths;
  for (const ShapeResult& result : results) {
    // A shape's count includes the calls of each range that was sampled at it.
    std::int64_t calls = result.shape.count;
    for (const Curve& curve : curves) {
      const Range range = range_of(curve.row);
      if (range.contains(result.shape.problem) &&
          std::ranges::binary_search(range.sampled_lengths(), range.length_of(result.shape.problem))) {
        calls -= curve.row.count;
      }
    }
    const std::optional<CurvePoint> point = point_of(result, 0);
    if (point && calls > 0) add(fixed, calls, point->time_us, point->best_us);
  }
  for (const Curve& curve : curves) {
    for (const std::int64_t length : range_of(curve.row).sampled_lengths()) lengths.insert(length);
  }
  std::vector<CurvePoint> totals;
  for (const std::int64_t length : lengths) {
    CurvePoint& total = totals.emplace_back(fixed);
    total.length = length;
    for (const Curve& curve : curves) {
      add(total, curve.row.count, time_at(curve.points, length, &CurvePoint::time_us),
          time_at(curve.points, length, &CurvePoint::best_us));
    }
  }
  return totals;
}

}  // namespace gemmsmith
