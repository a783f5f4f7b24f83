// The shapes that a command works on: from a file, a model, a built-in workload, or the command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/lines.hpp"
#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

std::vector<std::string> builtin_workloads();

/// From a table of shapes or a log of calls. A shape without a data type of its own is repeated for each of `dtypes`.
Workload read_table_or_log(LineReader& lines, const std::vector<DataType>& dtypes);

/// `source` is such a file, a model, or else the name of a built-in workload. Without `dtypes`, a model keeps its own
/// types, and other shapes that have none are in f32.
Workload read_workload(const std::string& source, const std::vector<DataType>& dtypes, const ModelOptions& model = {});

/// Takes out of each epilogue what means nothing in the shape's data type. Returns a note if work was lost by that.
std::optional<std::string> fit_epilogues_to_types(std::span<Shape> shapes);

/// From "128x768x768" or "128x768x768x12".
Problem parse_shape(std::string_view text);

}  // namespace gemmsmith
