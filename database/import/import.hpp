// Brings timings from files into a database.
#pragma once

#include <filesystem>
#include <vector>

#include "database/database.hpp"
#include "database/import/imported_run.hpp"

namespace gemmsmith {

/// Reads CSV or CLBlast's JSON. A device without any name is called after the file.
/// Throws an InputError that names the file, the place and the cause.
std::vector<ImportedRun> read_timing_file(const std::filesystem::path& path, const ImportOptions& options);

/// Stores all or nothing, and returns how many measurements of each run were new. One is not if the device already has
/// one with the same configuration, problem and result, so a file that was saved again or has grown repeats nothing.
std::vector<std::size_t> store_runs(Database& database, const std::vector<ImportedRun>& runs);

/// What some runs hold together.
struct ImportTally {
  std::set<Problem> shapes;
  std::set<std::string> configs;
  std::size_t measurements = 0;
  std::size_t failures = 0;
  std::size_t added = 0;  ///< measurements that the database did not have

  void add(const Timings& run, std::size_t new_measurements);
};

}  // namespace gemmsmith
