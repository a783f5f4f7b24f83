// Refuses operands with which a plan would read or write out of bounds, or compute something else than was asked.
#pragma once

#include <set>

#include "gemmsmith/runtime.hpp"
#include "kernels/footprint.hpp"
#include "kernels/launch_plan.hpp"

namespace gemmsmith {

/// The checks throw InputError or Unsupported, and allocate only then.
class OperandCheck {
 public:
  explicit OperandCheck(const LaunchPlan& plan);

  /// After the plan has been moved to other sizes.
  void resize(const LaunchPlan& plan);

  /// In any buffer that a call takes.
  [[nodiscard]] std::int64_t most_elements() const;

  void check_b(cl_mem b) const;
  /// `operands.b` is null if the launches read only a packed copy.
  void check_the_rest(const runtime::Operands& operands) const;

 private:
  void check_floats(const runtime::Operands& operands) const;
  void check_integers(const runtime::Operands& operands) const;
  void check_epilogue(const runtime::Operands& operands) const;
  void check_buffers(const runtime::Operands& operands) const;
  void check_requantization(const runtime::Operands& operands) const;
  void require_taken(Operand operand, bool is_used, std::string_view name) const;

  Problem problem_;
  Footprint a_, b_, c_;
  std::set<Operand> taken_;
};

}  // namespace gemmsmith
