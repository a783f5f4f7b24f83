#include "database/export.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "database/csv.hpp"

namespace gemmsmith {
namespace {

std::string field_of(const SQLite::Column& column) {
  if (column.isText() && column.getName() == std::string_view("manifest")) {
    return csv_text(json_text(parse_json(column.getString())));  // on one line
  }
  if (column.isFloat()) return fmt::format("{}", column.getDouble());  // the shortest text that reads back exactly
  return column.isText() ? csv_text(column.getString()) : column.getString();
}

}  // namespace

void export_csv(Database& database, std::ostream& out) {
  database.read([&](SQLite::Database& connection) {
    SQLite::Statement row(connection, R"sql(
        SELECT device.name AS device, dtype, m, n, k, b, family.name AS family, text AS config, status, time_us,
               rhs_pack_us, trans_a, trans_b, rhs_constant, count, label, vendor, driver, compute_units, revision,
               run.key AS run, started, sequence, samples_us, slowdown, detail,
               iif(measurement.rowid IN (SELECT min(measurement.rowid) FROM measurement JOIN run ON run.id = run_id
                                         GROUP BY device_id),
                   device.description, NULL) AS device_description,
               iif(measurement.rowid IN (SELECT min(measurement.rowid) FROM measurement
                                         JOIN configuration ON configuration.id = configuration_id GROUP BY family_id),
                   json_extract(files, '$.manifest'), NULL) AS manifest
        FROM measurement JOIN run ON run.id = run_id JOIN device ON device.id = device_id
                         JOIN shape USING (device_id, problem_id) JOIN problem ON problem.id = problem_id
                         JOIN configuration ON configuration.id = configuration_id JOIN family ON family.id = family_id
        ORDER BY run_id, sequence)sql");
    const auto write_line = [&](auto text_of) {
      for (int i = 0; i < row.getColumnCount(); ++i) out << (i > 0 ? "," : "") << text_of(i);
      out << '\n';
    };
    write_line([&](int i) { return row.getColumnName(i); });
    while (row.executeStep()) write_line([&](int i) { return field_of(row.getColumn(i)); });
  });
}

}  // namespace gemmsmith
