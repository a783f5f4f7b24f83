// Timing tables as CSV: long, wide, or our own export.
#pragma once

#include <string>
#include <vector>

#include "database/import/imported_run.hpp"
#include "support/lines.hpp"

namespace gemmsmith {

/// A run for each device, data type and run that the rows name. A device that has no name gets an empty one.
/// Returns notes on what was not taken as it stands. Throws an InputError that names the line and the cause, which may
/// be after parts have gone to the sink.
std::vector<std::string> read_timing_csv(LineReader& lines, const ImportOptions& options, const RunSink& sink);

}  // namespace gemmsmith
