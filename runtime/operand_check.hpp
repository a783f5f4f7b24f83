// Refuses operands with which a plan would read or write out of bounds, or compute something else than was asked.
#pragma once

#include <set>

#include "gemmsmith/runtime.hpp"
#include "kernels/launch_plan.hpp"

namespace gemmsmith {

/// The checks throw InputError or Unsupported, and allocate only then.
class OperandCheck {
 public:
  explicit OperandCheck(const LaunchPlan& plan);

  void check_b(cl_mem b) const;
  void check_the_rest(const runtime::Operands& operands) const;

 private:
  void check_requantization(const runtime::Operands& operands) const;
  void require_taken(Operand operand, bool is_used, std::string_view name) const;

  DataType dtype_;
  std::int64_t columns_;
  std::int64_t a_elements_, b_elements_, c_elements_;  ///< from the start of each buffer to the end of its matrix
  std::set<Operand> taken_;
};

}  // namespace gemmsmith
