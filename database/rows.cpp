#include "database/rows.hpp"

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "kernels/catalog.hpp"
#include "kernels/manifest.hpp"
#include "kernels/revision.hpp"

namespace gemmsmith {
namespace {

/// Runs a statement that ends in RETURNING id.
std::int64_t returned_id(SQLite::Statement& statement) {
  statement.executeStep();
  const std::int64_t id = statement.getColumn(0).getInt64();
  statement.reset();
  return id;
}

template <typename... Values>
std::int64_t insert(SQLite::Statement& statement, const Values&... values) {
  SQLite::bind(statement, values...);
  return returned_id(statement);
}

}  // namespace

std::int64_t time_of_day() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::string random_run_key() {
  std::random_device random;
  return fmt::format("run-{:08x}{:08x}{:08x}", random(), random(), random());  // no spreadsheet takes it for a number
}

Family stored_family(SQLite::Database& connection, std::int64_t family_id) {
  SQLite::Statement row(connection, "SELECT name, revision, files FROM family WHERE id = ?");
  row.bind(1, family_id);
  row.executeStep();
  const SQLite::Column files = row.getColumn("files");
  Family family;
  if (!files.isNull()) family.files = parse_json(files.getString()).get<FamilyFiles>();
  // A table only borrows from its manifest; see borrowed_rules.hpp.
  if (!files.isNull() && row.getColumn("revision").getString() != kImportedRevision) {
    family = read_manifest(family.files);
  }
  family.name = row.getColumn("name").getString();
  restore_revision(family, row.getColumn("revision").getString());
  Catalog::builtin().copy_role(family);
  if (family.role == Role::peer) family.role = Role::tunable;  // no tuning stores a peer, so a table chose that name
  return family;
}

void require_complete_configs(SQLite::Database& connection, std::int64_t family_id) {
  const Family family = stored_family(connection, family_id);
  SQLite::Statement row(connection, "SELECT parameters, text FROM configuration WHERE family_id = ?");
  row.bind(1, family_id);
  while (row.executeStep()) {
    std::ignore = family.values_of(
        {family.name, parameters_from_json(parse_json(row.getColumn(0).getString())), row.getColumn(1).getString()});
  }
}

RowWriter::RowWriter(SQLite::Database& connection, Authority authority)
    : connection_(connection),
      is_tuning_(authority == Authority::tuning),
      configuration_(connection,
                     "INSERT INTO configuration VALUES (NULL, ?, ?, ?)"
                     " ON CONFLICT DO UPDATE SET text = text RETURNING id"),
      problem_(connection,
               fmt::format("INSERT INTO problem ({}) VALUES ({}) ON CONFLICT DO UPDATE SET m = m RETURNING id",
                           field_names(), fmt::join(std::vector(kProblemFields.size(), '?'), ","))),
      shape_(connection,
             "INSERT INTO shape VALUES (?, ?, ?3, ?4) ON CONFLICT DO UPDATE"
             " SET count = iif(?5, ?3, max(count, ?3)), label = iif(?5, ?4, label) RETURNING problem_id"),
      checked_(connection,
               "INSERT INTO checked VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET transposes = transposes | ?4"
               " RETURNING rowid"),
      measurement_(connection, "INSERT INTO measurement VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)") {}

std::int64_t RowWriter::device(const Device& device, std::int64_t used) {
  // An earlier release may have stored it with the versions in its name.
  std::string name = device.name;
  SQLite::Statement alike(
      connection_, "SELECT name FROM device WHERE (vendor, driver, compute_units) = (?, ?, ?) ORDER BY last_used");
  SQLite::bind(alike, device.vendor, device.driver, device.compute_units);
  while (alike.executeStep()) {
    if (without_versions(alike.getColumn(0).getString()) == device.name) name = alike.getColumn(0).getString();
  }
  SQLite::Statement row(connection_,
                        "INSERT INTO device VALUES (NULL, ?, ?, ?, ?, ?5, ?6) ON CONFLICT DO UPDATE"
                        " SET description = iif(?7, ?5, description), last_used = max(last_used, ?6) RETURNING id");
  return insert(row, device.vendor, name, device.driver, device.compute_units, json_text(device), used,
                int{is_tuning_});
}

std::int64_t RowWriter::family(const Family& family, std::int64_t used) {
  SQLite::Statement row(connection_,
                        "INSERT INTO family VALUES (NULL, ?, ?, nullif(?3, ''), ?4) ON CONFLICT DO UPDATE"
                        " SET files = coalesce(iif(?5, excluded.files, NULL), files, excluded.files),"
                        " last_used = max(last_used, ?4) RETURNING id");
  return insert(row, family.name, family.revision, family.files.manifest.empty() ? "" : json_text(family.files), used,
                int{is_tuning_});
}

std::int64_t RowWriter::configuration(std::int64_t family_id, const Config& config) {
  return insert(configuration_, family_id, config.text, json_text(parameters_to_json(config.parameters)));
}

std::int64_t RowWriter::problem(std::int64_t device_id, const Shape& shape, bool replaces) {
  for (int place = 1; const ProblemField& field : kProblemFields) {
    if (field.kind() == ProblemField::Kind::name) {
      problem_.bind(place++, field.get_name(shape.problem));
    } else {
      problem_.bind(place++, field.get(shape.problem));
    }
  }
  return insert(shape_, device_id, returned_id(problem_), shape.count, shape.label, int{replaces});
}

std::vector<Shape> read_ranges(SQLite::Database& connection, std::int64_t device_id) {
  SQLite::Statement row(connection, fmt::format("SELECT * FROM problem JOIN length_range ON problem.id = problem_id"
                                                " WHERE device_id = {} ORDER BY {}, varying, shortest",
                                                device_id, field_names()));
  std::vector<Shape> ranges;
  while (row.executeStep()) {
    Shape& shape = ranges.emplace_back(shape_in(row));
    shape.lengths = {parse_varying(row.getColumn("varying").getString()), row.getColumn("shortest").getInt64()};
    range_of(shape).check();
  }
  return ranges;
}

void RowWriter::range(std::int64_t device_id, const Shape& shape) {
  const Range range = range_of(shape);
  SQLite::Statement row(connection_, "INSERT OR REPLACE INTO length_range VALUES (?, ?, ?, ?, ?, ?)");
  SQLite::bind(row, device_id, problem(device_id, {shape.problem, 0}, false), letters_of(range.varying), range.shortest,
               shape.count, shape.label);
  row.exec();
}

std::int64_t RowWriter::run(const std::string& key, std::int64_t device_id, std::int64_t started, const Json& settings,
                            const TimingMethod& method) {
  SQLite::Statement row(connection_, "INSERT INTO run VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id");
  return insert(row, key, device_id, started, json_text(settings), std::string(name_of(method.clock)),
                std::string(name_of(method.cache)));
}

void RowWriter::checked(std::int64_t device_id, std::int64_t configuration_id, DataType dtype,
                        const TransposeSet& transposes) {
  insert(checked_, device_id, configuration_id, std::string(name_of(dtype)), static_cast<int>(transposes.to_ulong()));
}

void RowWriter::measurement(std::int64_t run_id, std::int64_t sequence, const Attempt& attempt,
                            const MeasurementDetails& details) {
  const auto bind_or_null = [&](int place, const auto& value) {
    value ? measurement_.bind(place, *value) : measurement_.bind(place);
  };
  const Outcome& outcome = details.outcome;
  SQLite::bind(measurement_, run_id, sequence, static_cast<std::int64_t>(attempt.config),
               static_cast<std::int64_t>(attempt.shape), std::string(name_of(attempt.status)));
  attempt.status == Status::ok ? measurement_.bind(6, attempt.time_us) : measurement_.bind(6);
  bind_or_null(7, outcome.rhs_pack_us);
  measurement_.bind(8, fmt::format("[{}]", fmt::join(outcome.samples_us, ",")));
  measurement_.bind(9, outcome.detail);
  bind_or_null(10, details.slowdown);
  bind_or_null(11, details.side_by_side);
  bind_or_null(12, outcome.host_warm_us);
  bind_or_null(13, outcome.private_bytes);
  measurement_.exec();
  measurement_.reset();
}

}  // namespace gemmsmith
