// Reads timings for fitting and searching. Those of different drivers, kernel revisions or timing methods are never
// mixed. A failure counts whatever the method was.
#pragma once

#include <string>
#include <vector>

#include "database/database.hpp"
#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

struct StoredTimings {
  /// For each device name and data type, from the driver, the family revisions and the method that were used last.
  /// Sorted by device name and data type, and within those by problem and by configuration.
  std::vector<Timings> current;
  /// A sentence for each group of measurements that this leaves out.
  std::vector<std::string> left_out;
  /// A sentence for each group of times that release 0.1 corrected for drift. They are read as they were observed.
  std::vector<std::string> corrected;
};

/// With a `driver`, only its timings are read, however old.
StoredTimings read_timings(Database& database, const std::string& driver = "");

/// Only the sentences of `left_out`.
std::vector<std::string> superseded_timings(Database& database);

/// That of the last run on a device of this name, in which a tuning goes on unless it is told otherwise.
std::optional<TimingMethod> last_method(Database& database, const std::string& device_name);

/// What is stored for exactly this device, this method and these revisions, less the timeouts of runs that allowed less
/// than `timeout_s`: those deserve another try.
Timings read_timings(Database& database, const Device& device, DataType dtype, const std::vector<Family>& families,
                     const TimingMethod& method, double timeout_s);

}  // namespace gemmsmith
