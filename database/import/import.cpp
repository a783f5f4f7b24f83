#include "database/import/import.hpp"

#include <SQLiteCpp/VariadicBind.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "database/import/timing_file.hpp"
#include "database/rows.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// The measurements that a device had by one method before the import. Each can stand for one of the file's.
class Stored {
 public:
  Stored(SQLite::Database& connection, std::int64_t device_id, const TimingMethod& method) {
    SQLite::Statement row(connection,
                          "SELECT problem_id, configuration_id, status, time_us"
                          " FROM measurement JOIN run ON run.id = run_id WHERE (device_id, clock, cache) = (?, ?, ?)");
    SQLite::bind(row, device_id, std::string(name_of(method.clock)), std::string(name_of(method.cache)));
    while (row.executeStep()) {
      keys_.push_back(key_of({to_size(row.getColumn(0).getInt64()), to_size(row.getColumn(1).getInt64()),
                              parse_status(row.getColumn(2).getText()), row.getColumn(3).getDouble()}));
    }
    std::sort(keys_.begin(), keys_.end());
    claims_.resize(keys_.size());
  }

  bool claim(const Attempt& attempt) {
    const auto [first, last] = std::equal_range(keys_.begin(), keys_.end(), key_of(attempt));
    return first != last && claims_[to_size(first - keys_.begin())]++ < last - first;
  }

 private:
  using Key = std::tuple<std::size_t, std::size_t, Status, float>;

  /// Single precision, since a spreadsheet or another unit changes the last digits of a double.
  static Key key_of(const Attempt& attempt) {
    return {attempt.shape, attempt.config, attempt.status,
            attempt.status == Status::ok ? static_cast<float>(attempt.time_us) : 0};
  }

  std::vector<Key> keys_;
  std::vector<int> claims_;  ///< at the first of equal keys
};

class Importer {
 public:
  explicit Importer(SQLite::Database& connection)
      : connection_(connection),
        rows_(connection, RowWriter::Authority::import),
        replacing_rows_(connection, RowWriter::Authority::tuning),
        is_place_taken_(connection, "SELECT 1 FROM measurement WHERE (run_id, sequence) = (?, ?)"),
        last_old_device_(connection.execAndGet("SELECT max(id) FROM device").getInt64()) {}

  void store(const std::vector<ImportedRun>& runs, ImportTallies& tallies) {
    for (const ImportedRun& run : runs) {
      tallies[{run.timings.device.name, run.timings.dtype}].add(run.timings, store(run));
    }
  }

  void check_families() {
    for (const std::int64_t family_id : families_) require_complete_configs(connection_, family_id);
  }

 private:
  /// Returns how many measurements were new.
  std::size_t store(const ImportedRun& run) {
    const Timings& timings = run.timings;
    const std::int64_t device_id = rows_.device(timings.device, 0);
    if (device_id > last_old_device_) replacing_rows_.device(timings.device, 0);  // a later part may describe it
    std::map<std::string, std::int64_t> family_ids;
    for (const auto& [name, family] : timings.families) {
      // The rules that the user gives a table are the latest.
      RowWriter& writer = family.revision == kImportedRevision ? replacing_rows_ : rows_;
      families_.insert(family_ids[name] = writer.family(family, 0));
    }
    std::vector<std::int64_t> config_ids;
    for (const Config& config : timings.configs) {
      config_ids.push_back(rows_.configuration(family_ids.at(config.family), config));
      if (const auto checked = timings.checked.find(config.text); checked != timings.checked.end()) {
        rows_.checked(device_id, config_ids.back(), timings.dtype, checked->second);
      }
    }
    std::vector<std::int64_t> problem_ids;
    for (const Shape& shape : timings.shapes) {
      problem_ids.push_back(rows_.problem(device_id, shape, run.has_counts && shape.count > 0));
    }

    for (const Shape& range : timings.ranges) rows_.range(device_id, range);

    Stored& stored =
        stored_.try_emplace({device_id, timings.method}, connection_, device_id, timings.method).first->second;
    Log* log = nullptr;
    std::size_t added = 0;
    for (std::size_t i = 0; i < timings.attempts.size(); ++i) {
      Attempt attempt = timings.attempts[i];
      attempt.shape = to_size(problem_ids[attempt.shape]);
      attempt.config = to_size(config_ids[attempt.config]);
      if (stored.claim(attempt)) continue;
      if (added++ == 0) log = &start(run, device_id);
      rows_.measurement(log->run_id, take_place(*log, run.sequence.empty() ? 0 : run.sequence[i]), attempt,
                        run.details.empty() ? MeasurementDetails() : run.details[i]);
    }
    return added;
  }

  struct Log {
    std::int64_t run_id = 0;
    std::int64_t last_place = 0;
  };

  /// The wished place in the run if it is free, and else the next after all.
  std::int64_t take_place(Log& log, std::int64_t wished) {
    if (wished == 0 || wished > log.last_place) return log.last_place = std::max(wished, log.last_place + 1);
    SQLite::bind(is_place_taken_, log.run_id, wished);
    const bool is_taken = is_place_taken_.executeStep();
    is_place_taken_.reset();
    return is_taken ? ++log.last_place : wished;
  }

  /// Only a run that adds something makes its driver and revisions the current ones.
  Log& start(const ImportedRun& run, std::int64_t device_id) {
    const std::int64_t started = run.started.value_or(++now_);
    rows_.device(run.timings.device, started);
    for (const auto& entry : run.timings.families) rows_.family(entry.second, started);
    // A run has one revision of each family, so rows without a run get one for each revision.
    Log& log = logs_[{device_id, run.timings.method,
                      run.key.empty() ? run.timings.families.begin()->second.revision : run.key}];
    if (log.run_id != 0) return log;
    SQLite::Statement is_taken(connection_, "SELECT 1 FROM run WHERE key = ?");
    is_taken.bind(1, run.key);
    const std::string key = run.key.empty() || is_taken.executeStep() ? random_run_key() : run.key;
    log.run_id =
        rows_.run(key, device_id, started, {{"gemmsmith", GEMMSMITH_VERSION}, {"imported", true}}, run.timings.method);
    return log;
  }

  SQLite::Database& connection_;
  RowWriter rows_, replacing_rows_;
  SQLite::Statement is_place_taken_;
  std::int64_t last_old_device_;
  std::set<std::int64_t> families_;
  std::map<std::pair<std::int64_t, TimingMethod>, Stored> stored_;           ///< by device and method
  std::map<std::tuple<std::int64_t, TimingMethod, std::string>, Log> logs_;  ///< by those and the key
  std::int64_t now_ = time_of_day();
};

}  // namespace

ImportTallies store_runs(Database& database, const std::vector<ImportedRun>& runs) {
  ImportTallies tallies;
  database.write([&](SQLite::Database& connection) {
    Importer importer(connection);
    importer.store(runs, tallies);
    importer.check_families();
  });
  return tallies;
}

ImportedFile import_file(Database& database, const std::filesystem::path& path, const ImportOptions& options) {
  ImportedFile file;
  database.write([&](SQLite::Database& connection) {
    Importer importer(connection);
    file.notes = read_timing_parts(path, options, [&](const auto& runs) { importer.store(runs, file.tallies); });
    located(path.string(), [&] { importer.check_families(); });
  });
  return file;
}

void ImportTally::add(const Timings& run, std::size_t new_measurements) {
  for (const Shape& shape : run.shapes) shapes.insert(shape.problem);
  for (const Config& config : run.configs) configs.insert(config.text);
  measurements += run.attempts.size();
  failures += run.attempts.size() - to_size(std::ranges::count(run.attempts, Status::ok, &Attempt::status));
  added += new_measurements;
}

}  // namespace gemmsmith
