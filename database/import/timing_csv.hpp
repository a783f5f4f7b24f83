// Timing tables as CSV: long, wide, or our own export.
#pragma once

#include <string_view>
#include <vector>

#include "database/import/imported_run.hpp"

namespace gemmsmith {

/// A run for each device, data type and run that the rows name. A device that has no name gets an empty one.
/// Throws an InputError that names the line and the cause.
std::vector<ImportedRun> parse_timing_csv(std::string_view text, DataType usual_dtype);

}  // namespace gemmsmith
