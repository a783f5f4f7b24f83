#include "database/recorder.hpp"

namespace gemmsmith {

Recorder::Recorder(Database& database, const Device& device, const std::vector<Family>& families,
                   const std::vector<Shape>& shapes, const Json& settings)
    : database_(database) {
  database_.use([&](SQLite::Database& connection) {
    WriteTransaction transaction(connection);
    RowWriter& rows = rows_.emplace(connection, RowWriter::Authority::tuning);
    const std::int64_t now = time_of_day();
    device_id_ = rows.device(device, now);
    run_id_ = rows.run(random_run_key(), device_id_, now, settings);
    for (const Family& family : families) family_ids_[family.name] = rows.family(family, now);
    for (const Shape& shape : shapes) rows.problem(device_id_, shape, true);
    transaction.commit();
  });
}

void Recorder::record(const Config& config, const Problem& problem, const Outcome& outcome) {
  database_.use([&](SQLite::Database& connection) {
    WriteTransaction transaction(connection);
    const Attempt attempt{to_size(rows_->problem(device_id_, {problem, 0}, false)),
                          to_size(rows_->configuration(family_ids_.at(config.family), config)), outcome.status,
                          outcome.time_us()};
    rows_->measurement(run_id_, ++sequence_, attempt, outcome);
    transaction.commit();
  });
}

}  // namespace gemmsmith
