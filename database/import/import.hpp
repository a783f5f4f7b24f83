// Brings timings from files into a database.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "database/database.hpp"
#include "database/import/imported_run.hpp"

namespace gemmsmith {

/// What some runs hold together.
struct ImportTally {
  std::set<Problem> shapes;
  std::set<std::string> configs;
  std::size_t measurements = 0;
  std::size_t failures = 0;
  std::size_t added = 0;  ///< measurements that the database did not have

  void add(const Timings& run, std::size_t new_measurements);
};

/// By device and data type.
using ImportTallies = std::map<std::pair<std::string, DataType>, ImportTally>;

/// Stores all or nothing. A measurement is not new if the device already has one with the same configuration, problem
/// and result, so a file that was saved again or has grown repeats nothing.
ImportTallies store_runs(Database& database, const std::vector<ImportedRun>& runs);

struct ImportedFile {
  ImportTallies tallies;
  std::vector<std::string> notes;
};

/// The same for a file, a part at a time. Throws an InputError that names the file.
ImportedFile import_file(Database& database, const std::filesystem::path& path, const ImportOptions& options);

}  // namespace gemmsmith
