// The shapes file that GEMMSMITH_RECORD names.
#pragma once

#include <filesystem>
#include <map>

#include "core/problem.hpp"

namespace gemmsmith::runtime {

/// Only appends, so that one file takes the calls of several runs or processes. A table with other columns gets a
/// second header. A file that is no table stays as it is, and one beside it is taken.
/// Returns the file that it wrote, or throws a Failure.
std::filesystem::path record_calls(const std::filesystem::path& path, const std::map<Problem, std::size_t>& counts);

}  // namespace gemmsmith::runtime
