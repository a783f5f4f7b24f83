// Lets one plan serve calls that differ only in where their matrices start.
#pragma once

#include "kernels/resizer.hpp"

namespace gemmsmith {

class OffsetMover {
 public:
  /// None if the family's rules, builds or sizes depend on an offset, or if it does not take them all.
  static std::optional<OffsetMover> of(const Kernel& kernel, const LaunchPlan& plan);

  /// Works out `values` for the offsets of `layout`. Returns false if a plan for those would be refused.
  bool move_to(const Layout& layout);

  [[nodiscard]] const std::vector<PlanResizer::Number>& numbers() const { return resizer_.numbers(); }
  [[nodiscard]] const std::vector<std::int64_t>& values() const { return values_; }

 private:
  OffsetMover(const Kernel& kernel, const LaunchPlan& plan);

  Scope offsets_;
  PlanResizer resizer_;
  std::int64_t block_size_;        ///< of B
  std::vector<NumberType> types_;  ///< by number, like the next
  std::vector<std::int64_t> values_;
};

}  // namespace gemmsmith
