// Refuses operands with which a plan would read or write out of bounds, or compute something else than was asked.
#pragma once

#include <set>

#include "gemmsmith/runtime.hpp"
#include "kernels/footprint.hpp"
#include "kernels/launch_plan.hpp"

namespace gemmsmith {

/// Where a matrix lies: in the buffer that its own may be a part of, or in the host's memory.
struct Region {
  cl_mem whole;  ///< null for the host's memory
  Footprint bytes;
};

/// The address of a buffer that uses the caller's memory, and else 0.
std::uintptr_t host_address_of(cl_mem buffer);

/// The checks throw InputError or Unsupported, and allocate only then.
class OperandCheck {
 public:
  explicit OperandCheck(const LaunchPlan& plan);

  /// After the plan has been moved to other sizes.
  void resize(const LaunchPlan& plan);

  /// No operand may overlap the first `bytes` of it from now on.
  void keep_clear_of(cl_mem scratch, std::size_t bytes);

  /// Of a call that gives B.
  void check_all(const runtime::Operands& operands) const {
    check_b(operands.b, operands.offsets.b);
    check_the_rest(operands);
  }
  void check_b(cl_mem b, std::int64_t offset = 0) const;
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
  bool writes_only_results_ = true;  ///< to C, and no product that an epilogue then reads
  bool takes_shifts_ = false;
  std::optional<Region> scratch_;
};

}  // namespace gemmsmith
