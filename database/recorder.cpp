#include "database/recorder.hpp"

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr std::int64_t kLaunchesToBlame = 2;

/// The same code may be stored under another revision, as by 0.1. The tuning then goes on under that one, and each such
/// row takes the present manifest, whose rules may have changed.
std::int64_t renew_family(SQLite::Database& connection, RowWriter& rows, Family family, std::int64_t now) {
  SQLite::Statement row(connection, "SELECT id FROM family WHERE name = ? ORDER BY revision");
  row.bind(1, family.name);
  std::vector<std::string> revisions;
  while (row.executeStep()) {
    const Family stored = stored_family(connection, row.getColumn(0).getInt64());
    if (stored.has_code_of(family)) revisions.push_back(stored.revision);
  }
  if (revisions.empty()) revisions.push_back(family.revision);
  std::int64_t id = 0;
  for (const std::string& revision : revisions) {
    family.revision = revision;
    id = rows.family(family, now);
  }
  return id;
}

}  // namespace

Recorder::Recorder(Database& database, const Device& device, const std::vector<Family>& families,
                   const std::vector<Shape>& shapes, const Json& settings, const TimingMethod& method)
    : database_(database) {
  database_.write([&](SQLite::Database& connection) {
    RowWriter& rows = rows_.emplace(connection, RowWriter::Authority::tuning);
    const std::int64_t now = time_of_day();
    device_id_ = rows.device(device, now);
    run_id_ = rows.run(random_run_key(), device_id_, now, settings, method);
    for (const Family& family : families) family_ids_[family.name] = renew_family(connection, rows, family, now);
    for (const Shape& shape : shapes) {
      if (shape.lengths) {
        rows.range(device_id_, shape);
      } else {
        rows.problem(device_id_, shape, true);
      }
    }
    settle_earlier_runs(connection);
  });
  // Waiting for the disk at each commit is too slow for every run, but this machine may be about to go down again.
  if (!suspects_.empty()) database_.use([](SQLite::Database& each) { each.exec("PRAGMA synchronous = FULL"); });
}

void Recorder::settle_earlier_runs(SQLite::Database& connection) {
  SQLite::Statement row(connection,
                        "SELECT configuration_id, problem_id, launches, text"
                        " FROM in_flight JOIN configuration ON id = configuration_id WHERE device_id = ?");
  row.bind(1, device_id_);
  while (row.executeStep()) {
    const CellIds cell{row.getColumn(0).getInt64(), row.getColumn(1).getInt64()};
    earlier_launches_[cell] = row.getColumn(2).getInt64();
    suspects_.insert(row.getColumn(3).getString());
    if (earlier_launches_[cell] < kLaunchesToBlame) continue;
    rows_->measurement(run_id_, ++sequence_, {to_size(cell.second), to_size(cell.first), Status::crashed, 0},
                       {{Status::crashed, "two tunings were killed, or lost their device, while this was running"}});
    blamed_.push_back(row.getColumn(3).getString());
  }
  connection.exec(
      fmt::format("DELETE FROM in_flight WHERE device_id = {} AND launches >= {}", device_id_, kLaunchesToBlame));
}

void Recorder::add_shapes(const std::vector<Shape>& shapes) {
  if (shapes.empty()) return;
  database_.write([&](SQLite::Database& /*connection*/) {
    for (const Shape& shape : shapes) rows_->problem(device_id_, shape, false);
  });
}

Recorder::CellIds Recorder::ids_of(const Config& config, const Problem& problem) {
  return {rows_->configuration(family_ids_.at(config.family), config), rows_->problem(device_id_, {problem, 0}, false)};
}

void Recorder::note(const std::vector<std::pair<Config, Problem>>& cells, bool is_alone) {
  database_.write([&](SQLite::Database& connection) {
    SQLite::Statement row(connection, "INSERT OR REPLACE INTO in_flight VALUES (?, ?, ?, ?, ?)");
    for (const auto& [config, problem] : cells) {
      const CellIds cell = ids_of(config, problem);
      // Counted from the start of this run, and not from the table: a tuning on a twin device may be in the same cell.
      const auto earlier = earlier_launches_.find(cell);
      const std::int64_t launches = (earlier != earlier_launches_.end() ? earlier->second : 0) + (is_alone ? 1 : 0);
      SQLite::bind(row, device_id_, cell.first, cell.second, run_id_, launches);
      row.exec();
      row.reset();
    }
  });
}

void Recorder::note_builds(const std::vector<std::pair<Config, Problem>>& cells) {
  if (cells.empty()) return;
  note(cells, false);
  // This waits for the disk, so the next run knows at least this much even after a loss of power.
  database_.use([](SQLite::Database& connection) { connection.exec("PRAGMA wal_checkpoint(PASSIVE)"); });
}

void Recorder::note_launch(const Config& config, const Problem& problem) { note({{config, problem}}, true); }

void Recorder::forget(SQLite::Database& connection, const CellIds& cell) {
  connection.exec(fmt::format("DELETE FROM in_flight WHERE (device_id, configuration_id, problem_id) = ({}, {}, {})",
                              device_id_, cell.first, cell.second));
  earlier_launches_.erase(cell);
}

void Recorder::clear_launch(const Config& config, const Problem& problem) {
  database_.write([&](SQLite::Database& connection) { forget(connection, ids_of(config, problem)); });
}

void Recorder::record(const Config& config, const Problem& problem, const Outcome& outcome,
                      std::size_t comparison) try {
  MeasurementDetails details{outcome};
  if (comparison != 0) details.side_by_side = comparison;
  database_.write([&](SQLite::Database& connection) {
    const CellIds cell = ids_of(config, problem);
    const std::int64_t problem_id = outcome.failed_on ? ids_of(config, *outcome.failed_on).second : cell.second;
    rows_->measurement(run_id_, ++sequence_,
                       {to_size(problem_id), to_size(cell.first), outcome.status, outcome.time_us()}, details);
    forget(connection, cell);
  });
} catch (const Failure&) {
  // A full disk is not the kernel's fault. Starting the log afresh makes room to say so.
  database_.use([&](SQLite::Database& connection) {
    connection.tryExec(fmt::format("PRAGMA wal_checkpoint(RESTART); DELETE FROM in_flight WHERE run_id = {}", run_id_));
  });
  throw;
}

void Recorder::record_checks(const Config& config, DataType dtype, const TransposeSet& passed) {
  database_.write([&](SQLite::Database& /*connection*/) {
    rows_->checked(device_id_, rows_->configuration(family_ids_.at(config.family), config), dtype, passed);
  });
}

void Recorder::clear_notes() {
  // Of an earlier run's notes, only a launch is evidence enough to keep.
  database_.write([&](SQLite::Database& connection) {
    connection.exec(fmt::format("DELETE FROM in_flight WHERE device_id = {} AND (run_id = {} OR launches = 0)",
                                device_id_, run_id_));
  });
}

}  // namespace gemmsmith
