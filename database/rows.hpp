// Adds rows to the tables of schema.cpp, inside the caller's transaction. What exists is found by its natural key.
#pragma once

#include <string>

#include "database/database.hpp"
#include "database/details.hpp"
#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

/// Microseconds since 1970.
std::int64_t time_of_day();
std::string random_run_key();

/// With its manifest, if one is stored.
Family stored_family(SQLite::Database& connection, std::int64_t family_id);

/// Throws an InputError if a configuration lacks a parameter of its family's manifest, which would make the database
/// unreadable. Either of the two may have been stored earlier.
void require_complete_configs(SQLite::Database& connection, std::int64_t family_id);

class RowWriter {
 public:
  /// What a tuning knows of a device or a family replaces what is stored. What an import knows only fills gaps.
  enum class Authority { tuning, import };

  RowWriter(SQLite::Database& connection, Authority authority);

  // Each returns the row's id. `used` decides which driver and which revision are the current ones.
  std::int64_t device(const Device& device, std::int64_t used);
  std::int64_t family(const Family& family, std::int64_t used);
  std::int64_t configuration(std::int64_t family_id, const Config& config);
  /// Unless it `replaces` them, the device's label stays, and its count can only rise.
  std::int64_t problem(std::int64_t device_id, const Shape& shape, bool replaces);
  /// Of a shape that has lengths. It replaces the count and the label.
  void range(std::int64_t device_id, const Shape& shape);
  std::int64_t run(const std::string& key, std::int64_t device_id, std::int64_t started, const Json& settings,
                   const TimingMethod& method);

  /// It adds to the transposes that are stored.
  void checked(std::int64_t device_id, std::int64_t configuration_id, DataType dtype, const TransposeSet& transposes);

  /// The shape and the configuration of `attempt` are row ids. `details` gives all that the attempt lacks.
  void measurement(std::int64_t run_id, std::int64_t sequence, const Attempt& attempt,
                   const MeasurementDetails& details);

 private:
  SQLite::Database& connection_;
  bool is_tuning_;
  SQLite::Statement configuration_, problem_, shape_, checked_, measurement_;  ///< prepared once, since they run most
};

std::vector<Shape> read_ranges(SQLite::Database& connection, std::int64_t device_id);

}  // namespace gemmsmith
