// Lets one plan serve calls that differ only in where their matrices start.
#pragma once

#include "kernels/resizer.hpp"

namespace gemmsmith {

/// Whether it is given all three offsets, in arguments that depend on no size, and nothing else depends on them.
bool takes_any_offsets(const Family& family);

class OffsetMover {
 public:
  explicit OffsetMover(const LaunchPlan& plan);

  /// Works out `values` for matrices that lie so much further than the plan's layout says. Returns false if they were
  /// there already. Throws Unsupported if the plan cannot move there.
  bool move_by(const LaunchPlan& plan, const Offsets& offsets);

  [[nodiscard]] const std::vector<PlanResizer::Number>& numbers() const { return numbers_; }
  [[nodiscard]] const std::vector<std::int64_t>& values() const { return values_; }

 private:
  std::array<std::int64_t, 3> moved_{};  ///< of A, B and C
  Scope offsets_;
  std::vector<PlanResizer::Number> numbers_;
  std::vector<std::int64_t> values_;
};

}  // namespace gemmsmith
