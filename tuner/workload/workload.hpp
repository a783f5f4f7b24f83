// The shapes that a command works on: from a file, a built-in workload, or the command line.
#pragma once

#include <string>
#include <vector>

#include "kernels/spec/problem.hpp"

namespace gemmsmith {

std::vector<std::string> builtin_workloads();

/// `source` is a file, or else the name of a built-in workload. The shapes come in the order given, repeats included.
/// A row without a data type of its own is repeated for each of `dtypes`.
std::vector<Shape> read_workload(const std::string& source, const std::vector<DataType>& dtypes);

/// Repeated problems add up in the `count` of the first.
std::vector<Shape> merge_repeats(const std::vector<Shape>& shapes);

/// From "128x768x768" or "128x768x768x12".
Problem parse_shape(std::string_view text);

}  // namespace gemmsmith
