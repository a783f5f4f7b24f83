#include "database/export.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "core/transposes.hpp"
#include "database/rows.hpp"
#include "support/csv.hpp"

namespace gemmsmith {
namespace {

std::string field_of(const SQLite::Column& column) {
  if (column.isFloat()) return fmt::format("{}", column.getDouble());  // the shortest text that reads back exactly
  return column.isText() ? csv_text(column.getString()) : column.getString();
}

/// The JSON that `query` finds for the id, on one line, and only the first time.
std::string first_mention(SQLite::Database& connection, const char* query, std::int64_t id,
                          std::set<std::int64_t>& seen) {
  if (!seen.insert(id).second) return "";
  const SQLite::Column json = connection.execAndGet(fmt::format("{} WHERE id = {}", query, id));
  return json.isNull() ? "" : csv_text(json_text(parse_json(json.getString())));
}

std::string ranges_of(SQLite::Database& connection, std::int64_t device_id) {
  Json list = Json::array();
  for (const Shape& shape : read_ranges(connection, device_id)) {
    list.push_back({{"longest", shape.problem},
                    {"varying", letters_of(range_of(shape).varying)},
                    {"shortest", range_of(shape).shortest},
                    {"count", shape.count},
                    {"label", shape.label}});
  }
  return list.empty() ? "" : csv_text(json_text(list));
}

/// A device's description and ranges, and a family's manifest, stand only in the first row that has it.
class FieldWriter {
 public:
  explicit FieldWriter(SQLite::Database& connection) : connection_(connection) {}

  std::string text_for(const SQLite::Column& column) {
    const std::string_view name = column.getName();
    if (name == "device_description") {
      return first_mention(connection_, "SELECT description FROM device", column.getInt64(), devices_);
    }
    if (name == "manifest") {
      return first_mention(connection_, "SELECT json_extract(files, '$.manifest') FROM family", column.getInt64(),
                           families_);
    }
    if (name == "ranges") {
      return devices_with_ranges_.insert(column.getInt64()).second ? ranges_of(connection_, column.getInt64()) : "";
    }
    return name == "checked" && !column.isNull() ? text_of(TransposeSet(column.getUInt())) : field_of(column);
  }

 private:
  SQLite::Database& connection_;
  std::set<std::int64_t> devices_;
  std::set<std::int64_t> devices_with_ranges_;
  std::set<std::int64_t> families_;
};

}  // namespace

void export_csv(Database& database, std::ostream& out) {
  database.read([&](SQLite::Database& connection) {
    using enum ProblemField::Kind;
    SQLite::Statement row(connection, fmt::format(R"sql(
        SELECT device.name AS device, dtype, {}, family.name AS family, text AS config, status, time_us,
               rhs_pack_us, {}, count, label, vendor, driver, compute_units, revision,
               run.key AS run, started, sequence, samples_us, slowdown, detail,
               device_id AS device_description, family_id AS manifest, clock, cache, side_by_side, host_warm_us,
               private_bytes, {}, transposes AS checked, device_id AS ranges
        FROM measurement JOIN run ON run.id = run_id JOIN device ON device.id = device_id
                         JOIN shape USING (device_id, problem_id) JOIN problem ON problem.id = problem_id
                         JOIN configuration ON configuration.id = configuration_id JOIN family ON family.id = family_id
                         LEFT JOIN checked USING (device_id, configuration_id, dtype)
        WHERE run_id = ? ORDER BY sequence)sql",
                                                  field_names(fields_of_kind(size)), field_names(fields_of_kind(flag)),
                                                  field_names(epilogue_fields())));
    const auto separator = [&](int column) { return column + 1 < row.getColumnCount() ? ',' : '\n'; };
    for (int i = 0; i < row.getColumnCount(); ++i) out << row.getColumnName(i) << separator(i);
    FieldWriter field(connection);
    // Not by id, which depends on the order of a merge.
    for (SQLite::Statement run(connection, "SELECT id FROM run ORDER BY started, key"); run.executeStep();
         row.reset()) {
      row.bind(1, run.getColumn(0).getInt64());
      while (row.executeStep()) {
        for (int i = 0; i < row.getColumnCount(); ++i) out << field.text_for(row.getColumn(i)) << separator(i);
      }
    }
  });
}

}  // namespace gemmsmith
