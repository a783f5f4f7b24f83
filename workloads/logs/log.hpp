// The GEMMs of an application, from a log of its calls.
#pragma once

#include <optional>
#include <vector>

#include "support/lines.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// Whether a line before that one is a call, even one that cannot be read.
bool has_call_before(std::size_t number, LineReader lines);

/// Row-major, with repeats added up; nothing if the text is no log. A call in a type that we lack is repeated for each
/// of `dtypes`. Throws an InputError that names the line and the cause.
std::optional<Workload> read_log(LineReader& lines, const std::vector<DataType>& dtypes);

}  // namespace gemmsmith
