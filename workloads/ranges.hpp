// Rows of a shapes file in which sizes are ranges, such as 1..256.
#pragma once

#include <vector>

#include "workloads/table/shape_table.hpp"

namespace gemmsmith {

/// The two ends of "1..256", or one number twice.
std::pair<std::int64_t, std::int64_t> parse_range(std::string_view text, std::int64_t max);

/// One shape, unless sizes have different ranges. Sizes with the same range are equal at each length. Of different
/// ranges the first gives the length, and each other is held at its two ends and at their geometric mean.
/// Throws an InputError that names the column.
std::vector<Shape> shapes_in_row(const ShapeTable& table, CsvRow row);

}  // namespace gemmsmith
