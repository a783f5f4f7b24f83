// Shapes as CSV. docs/workloads.md lists the columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/workload.hpp"

namespace gemmsmith {

/// Throws an InputError that names the line and the cause.
Workload parse_shapes_csv(std::string_view text, const std::vector<DataType>& dtypes);

std::string shapes_csv(const std::vector<Shape>& shapes);

}  // namespace gemmsmith
