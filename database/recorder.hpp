// Writes one run's measurements, each in a transaction of its own, so that a killed tuning keeps all it reported.
//
// It also notes what is in flight, since a kernel can take the whole machine down. One such end may be chance, so the
// next run tries those cells again, each on its own. After a second end in the same cell, that is recorded as a crash.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "database/rows.hpp"

namespace gemmsmith {

class Recorder {
 public:
  /// Starts a run. From now on these are the current driver of the device, the current revisions of the families, and
  /// the counts and labels of the shapes.
  Recorder(Database& database, const Device& device, const std::vector<Family>& families,
           const std::vector<Shape>& shapes, const Json& settings, const TimingMethod& method = {});

  /// The configurations that the start of this run recorded as crashed.
  [[nodiscard]] const std::vector<std::string>& blamed() const { return blamed_; }
  [[nodiscard]] bool has_suspects() const { return !suspects_.empty(); }
  /// It was in flight when an earlier run ended.
  [[nodiscard]] bool is_suspect(const Config& config) const { return suspects_.contains(config.text); }

  /// Stores the count and the label of those that are new.
  void add_shapes(const std::vector<Shape>& shapes);

  // The families must be among those of the run. A problem that is not is stored with a count of 0.

  /// These are about to be built, several at once.
  void note_builds(const std::vector<std::pair<Config, Problem>>& cells);
  void note_launch(const Config& config, const Problem& problem);
  /// The launch has ended well, and there is nothing to record.
  void clear_launch(const Config& config, const Problem& problem);
  /// Outcomes that were timed side by side share a `comparison` other than 0.
  void record(const Config& config, const Problem& problem, const Outcome& outcome, std::size_t comparison = 0);
  /// From now on, a fit holds the configuration to what it was timed on, and to the transposes that are recorded so.
  void record_checks(const Config& config, DataType dtype, const TransposeSet& passed);
  /// The run stops in good order, so whatever it had in flight is not to blame.
  void clear_notes();

 private:
  using CellIds = std::pair<std::int64_t, std::int64_t>;  ///< of a configuration and a problem

  void settle_earlier_runs(SQLite::Database& connection);
  CellIds ids_of(const Config& config, const Problem& problem);
  void forget(SQLite::Database& connection, const CellIds& cell);
  void note(const std::vector<std::pair<Config, Problem>>& cells, bool is_alone);

  Database& database_;
  std::optional<RowWriter> rows_;
  std::map<std::string, std::int64_t> family_ids_;
  std::int64_t device_id_ = 0;
  std::int64_t run_id_ = 0;
  std::int64_t sequence_ = 0;
  std::vector<std::string> blamed_;
  std::set<std::string> suspects_;
  std::map<CellIds, std::int64_t> earlier_launches_;
};

}  // namespace gemmsmith
