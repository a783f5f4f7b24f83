// The GEMMs of an application, from a log of its calls.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "workloads/workload.hpp"

namespace gemmsmith {

/// The number of the first line that is a call, even one that cannot be read.
std::optional<std::size_t> first_blas_call(std::string_view text);

/// Row-major, with repeats added up. A call in a type that we lack is repeated for each of `dtypes`.
/// Throws an InputError that names the line and the cause.
Workload parse_blas_log(std::string_view text, const std::vector<DataType>& dtypes);

}  // namespace gemmsmith
