// The shapes that a command works on: from a file, a built-in workload, or the command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

std::vector<std::string> builtin_workloads();

struct Workload {
  std::vector<Shape> shapes;            ///< in the order given; the rows of a table may repeat
  std::vector<std::string> notes = {};  ///< on what could not be taken as it stands
};

/// From a table of shapes or a log of calls. A shape without a data type of its own is repeated for each of `dtypes`.
Workload parse_workload(std::string_view text, const std::vector<DataType>& dtypes);

/// `source` is a file, or else the name of a built-in workload.
Workload read_workload(const std::string& source, const std::vector<DataType>& dtypes);

/// Takes out of each epilogue what means nothing in the shape's data type. Returns a note if work was lost by that.
std::optional<std::string> fit_epilogues_to_types(std::vector<Shape>& shapes);

/// Repeated problems add up in the `count` of the first.
std::vector<Shape> merge_repeats(const std::vector<Shape>& shapes);

/// From "128x768x768" or "128x768x768x12".
Problem parse_shape(std::string_view text);

}  // namespace gemmsmith
