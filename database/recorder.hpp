// Writes one run's measurements, each in a transaction of its own, so that a killed tuning keeps all it reported.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "database/rows.hpp"

namespace gemmsmith {

class Recorder {
 public:
  /// Starts a run. From now on these are the current driver of the device, the current revisions of the families, and
  /// the counts and labels of the shapes.
  Recorder(Database& database, const Device& device, const std::vector<Family>& families,
           const std::vector<Shape>& shapes, const Json& settings);

  /// The family must be among those of the run. A problem that is not is stored with a count of 0.
  void record(const Config& config, const Problem& problem, const Outcome& outcome);

 private:
  Database& database_;
  std::optional<RowWriter> rows_;
  std::map<std::string, std::int64_t> family_ids_;
  std::int64_t device_id_ = 0;
  std::int64_t run_id_ = 0;
  std::int64_t sequence_ = 0;
};

}  // namespace gemmsmith
