// Reads timings for fitting and searching. Those of different drivers or kernel revisions are never mixed.
#pragma once

#include <string>
#include <vector>

#include "core/timings.hpp"
#include "database/database.hpp"

namespace gemmsmith {

struct StoredTimings {
  /// For each device name and data type, from the driver and the family revisions that were used last.
  /// Sorted by device name and data type, and within those by problem and by configuration.
  std::vector<Timings> current;
  /// A sentence for each group of measurements that this leaves out.
  std::vector<std::string> left_out;
};

/// With a `driver`, only its timings are read, however old.
StoredTimings read_timings(Database& database, const std::string& driver = "");

/// Only the sentences of `left_out`.
std::vector<std::string> superseded_timings(Database& database);

/// What is stored for exactly this device and these revisions, less the timeouts of runs that allowed less
/// than `timeout_s`: those deserve another try.
Timings read_timings(Database& database, const Device& device, DataType dtype, const std::vector<Family>& families,
                     double timeout_s);

}  // namespace gemmsmith
