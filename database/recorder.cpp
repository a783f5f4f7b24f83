#include "database/recorder.hpp"

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

namespace gemmsmith {
namespace {

/// For a statement that ends in RETURNING id.
template <typename... Values>
std::int64_t insert(SQLite::Database& connection, const char* sql, const Values&... values) {
  SQLite::Statement statement(connection, sql);
  SQLite::bind(statement, values...);
  statement.executeStep();
  return statement.getColumn(0).getInt64();
}

std::int64_t microseconds_now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::string random_key() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace

Recorder::Recorder(Database& database, const Device& device, const std::vector<Family>& families,
                   const std::vector<Shape>& shapes, const Json& settings)
    : database_(database) {
  database_.use([&](SQLite::Database& connection) {
    WriteTransaction transaction(connection);
    const std::int64_t now = microseconds_now();
    const std::int64_t device_id =
        insert(connection,
               "INSERT INTO device VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
               " SET description = excluded.description, last_used = excluded.last_used RETURNING id",
               device.vendor, device.name, device.driver, device.compute_units, json_text(device), now);
    run_id_ = insert(connection, "INSERT INTO run VALUES (NULL, ?, ?, ?, ?) RETURNING id", random_key(), device_id, now,
                     json_text(settings));
    for (const Family& family : families) {
      family_ids_[family.name] = insert(connection,
                                        "INSERT INTO family VALUES (NULL, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                                        " SET files = excluded.files, last_used = excluded.last_used RETURNING id",
                                        family.name, family.revision, json_text(family.files), now);
    }
    for (const auto& [p, count, label] : shapes) {
      problem_ids_[p] = insert(connection,
                               "INSERT INTO problem VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                               " SET count = excluded.count, label = excluded.label RETURNING id",
                               std::string(name_of(p.dtype)), p.m, p.n, p.k, p.b, int{p.trans_a}, int{p.trans_b},
                               int{p.rhs_constant}, count, label);
    }
    transaction.commit();
  });
}

void Recorder::record(const Config& config, const Problem& problem, const Outcome& outcome) {
  database_.use([&](SQLite::Database& connection) {
    WriteTransaction transaction(connection);
    const std::int64_t config_id =
        insert(connection,
               "INSERT INTO configuration VALUES (NULL, ?, ?, ?) ON CONFLICT DO UPDATE SET text = text RETURNING id",
               family_ids_.at(config.family), config.text, json_text(parameters_to_json(config.parameters)));
    SQLite::Statement row(connection,
                          "INSERT INTO measurement VALUES (?, ?, ?, ?, ?, :time, :pack, :samples, :detail)");
    SQLite::bind(row, run_id_, ++sequence_, config_id, problem_ids_.at(problem), std::string(name_of(outcome.status)));
    if (outcome.status == Status::ok) row.bind(":time", outcome.time_us());
    if (outcome.rhs_pack_us) row.bind(":pack", *outcome.rhs_pack_us);
    row.bind(":samples", json_text(outcome.samples_us));
    row.bind(":detail", outcome.detail);
    row.exec();
    transaction.commit();
  });
}

}  // namespace gemmsmith
