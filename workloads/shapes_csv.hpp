// Shapes as CSV. docs/workloads.md lists the columns.
#pragma once

#include <string>
#include <vector>

#include "support/lines.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// A row without a data type is repeated for each of `dtypes`. Throws an InputError that names the line and the cause.
Workload read_shapes_csv(LineReader& lines, const std::vector<DataType>& dtypes);

std::string shapes_csv(const std::vector<Shape>& shapes);

}  // namespace gemmsmith
