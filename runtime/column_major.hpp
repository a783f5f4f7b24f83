// A column-major C = A B is the row-major C' = B' A' in the same memory, so A and B change places, as do m and n.
#pragma once

#include <utility>

#include "gemmsmith/runtime.hpp"

namespace gemmsmith {

inline void to_row_major(Problem& problem) {
  std::swap(problem.m, problem.n);
  std::swap(problem.trans_a, problem.trans_b);
}

inline void to_row_major(Varying& varying) { std::swap(varying.m, varying.n); }

inline void to_row_major(Layout& layout) { std::swap(layout.a, layout.b); }

inline void to_row_major(runtime::Operands& operands) {
  std::swap(operands.a, operands.b);
  std::swap(operands.offsets.a, operands.offsets.b);
  std::swap(operands.a_zero, operands.b_zero);
}

}  // namespace gemmsmith
