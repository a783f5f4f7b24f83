// Joins databases from several devices or machines.
#pragma once

#include <filesystem>
#include <vector>

#include "database/database.hpp"

namespace gemmsmith {

struct Merged {
  std::int64_t measurements;
  std::int64_t added;  ///< those that the target did not have
};

/// Adds all of the sources to `target`, or nothing. Neither their order nor merging one again changes the result.
/// Throws an InputError for a source that is damaged or contradicts the others.
std::vector<Merged> merge_databases(const std::vector<std::filesystem::path>& sources, Database& target);

}  // namespace gemmsmith
