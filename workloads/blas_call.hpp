// One line of a log that PyTorch's TunableOp, rocBLAS or hipBLASLt wrote. docs/workloads.md shows them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

struct BlasCall {
  std::string routine;
  std::string type = {};  ///< of the operands, in the log's own words
  /// Column-major, as logged, and possibly with a size of 0. A grouped call has several, and other routines none.
  std::vector<Problem> gemms = {};
  std::int64_t count = 1;  ///< above 1 where `uniq -c` has counted the line
};

/// Nothing if the line is not a call at all. Throws an InputError for a GEMM that cannot be read.
std::optional<BlasCall> parse_blas_call(std::string_view line);

}  // namespace gemmsmith
