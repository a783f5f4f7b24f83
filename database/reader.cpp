#include "database/reader.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/problem_fields.hpp"
#include "core/variables.hpp"
#include "database/borrowed_rules.hpp"
#include "database/rows.hpp"
#include "kernels/kernel.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// The measurements of one family revision for one data type on one device.
struct Group {
  std::int64_t device_id;
  Device device;
  DataType dtype;
  std::int64_t family_id;
  std::string family;
  std::string revision;
  std::int64_t size;
};

/// By device name and data type, and then the most recently used first.
std::vector<Group> read_groups(SQLite::Database& connection) {
  SQLite::Statement row(connection, R"sql(
      SELECT device.id, device.description, dtype, family.id, family.name, revision, size
      FROM (SELECT device_id, dtype, family_id, count(*) AS size
            FROM measurement JOIN run ON run.id = run_id JOIN problem ON problem.id = problem_id
                             JOIN configuration ON configuration.id = configuration_id
            GROUP BY device_id, dtype, family_id)
      JOIN device ON device.id = device_id JOIN family ON family.id = family_id
      ORDER BY device.name, dtype, device.last_used DESC, device.driver, device.id, family.last_used DESC, revision)sql");
  std::vector<Group> groups;
  while (row.executeStep()) {
    groups.push_back({row.getColumn(0).getInt64(), parse_json(row.getColumn(1).getString()),
                      parse_data_type(row.getColumn(2).getString()), row.getColumn(3).getInt64(),
                      row.getColumn(4).getString(), row.getColumn(5).getString(), row.getColumn(6).getInt64()});
  }
  return groups;
}

Family read_family(SQLite::Database& connection, const Group& group) {
  Family family = stored_family(connection, group.family_id);
  family.dtypes.insert(group.dtype);
  return family;
}

bool is_of(const Family& family, const Group& group, SQLite::Database& connection) {
  return group.family == family.name &&
         (group.revision == family.revision || read_family(connection, group).has_code_of(family));
}

/// A failure says nothing about a kernel once its manifest has a rule against that shape.
void drop_illegal_attempts(Timings& timings) {
  std::erase_if(timings.attempts, [&](const Attempt& attempt) {
    if (!disqualifies(attempt.status)) return false;
    const Config& config = timings.configs[attempt.config];
    const Kernel kernel(timings.families.at(config.family), config, timings.device, timings.dtype);
    return !kernel.guard().holds(problem_scope(timings.shapes[attempt.shape].problem));
  });
}

/// `groups` share their device and data type. Of those of one family, which have the same code, the first gives the
/// rules.
Timings read_groups_together(SQLite::Database& connection, const std::vector<Group>& groups, double timeout_s = 0) {
  Timings timings{groups.front().device, groups.front().dtype};
  std::vector<std::int64_t> family_ids;
  for (const Group& group : groups) {
    timings.families.emplace(group.family, read_family(connection, group));
    family_ids.push_back(group.family_id);
  }
  const std::string wanted = fmt::format(
      "FROM measurement JOIN run ON run.id = run_id JOIN problem ON problem.id = problem_id"
      " JOIN configuration ON configuration.id = configuration_id"
      " WHERE device_id = {} AND dtype = '{}' AND family_id IN ({})"
      " AND (status != 'timeout' OR ifnull(json_extract(settings, '$.timeout_s') >= {}, 1))",
      groups.front().device_id, name_of(timings.dtype), fmt::join(family_ids, ","), timeout_s);

  std::unordered_map<std::int64_t, std::size_t> shape_at;
  SQLite::Statement shape(connection, fmt::format("SELECT * FROM problem JOIN shape ON problem.id = shape.problem_id"
                                                  " WHERE shape.device_id = {} AND problem.id IN (SELECT problem_id {})"
                                                  " ORDER BY {}",
                                                  groups.front().device_id, wanted, field_names()));
  while (shape.executeStep()) {
    shape_at[shape.getColumn("id").getInt64()] = timings.shapes.size();
    timings.shapes.push_back(shape_in(shape));
  }

  std::unordered_map<std::int64_t, std::size_t> config_at;
  SQLite::Statement config(connection, fmt::format("SELECT c.id, name, parameters, text FROM configuration AS c"
                                                   " JOIN family ON family.id = c.family_id"
                                                   " WHERE c.id IN (SELECT configuration_id {}) ORDER BY name, text",
                                                   wanted));
  while (config.executeStep()) {
    Config found{config.getColumn(1).getString(), parameters_from_json(parse_json(config.getColumn(2).getString())),
                 config.getColumn(3).getString()};
    // It has a row for each revision.
    const bool is_new = timings.configs.empty() || timings.configs.back().family != found.family ||
                        timings.configs.back().text != found.text;
    if (is_new) timings.configs.push_back(std::move(found));
    config_at[config.getColumn(0).getInt64()] = timings.configs.size() - 1;
  }

  SQLite::Statement row(connection,
                        "SELECT problem_id, configuration_id, status, time_us, ifnull(slowdown, 1) " + wanted);
  while (row.executeStep()) {
    timings.attempts.push_back({shape_at.at(row.getColumn(0).getInt64()), config_at.at(row.getColumn(1).getInt64()),
                                parse_status(row.getColumn(2).getText()), row.getColumn(3).getDouble(),
                                row.getColumn(4).getDouble()});
  }
  borrow_rules(timings);
  drop_illegal_attempts(timings);
  return timings;
}

std::string driver_text(const Device& device) {
  const std::string driver = device.driver.empty() ? "an unnamed driver" : "driver " + device.driver;
  return device.compute_units > 0 ? fmt::format("{} with {} compute units", driver, device.compute_units) : driver;
}

/// Why `group` cannot join `kept`, which were used more recently; empty if it can.
std::string conflict(const Group& group, const std::vector<Group>& kept, SQLite::Database& connection) {
  const Device& latest = kept.front().device;
  if (group.device_id != kept.front().device_id) {
    return fmt::format("they are from {}, and there are later ones from {}", driver_text(group.device),
                       driver_text(latest));
  }
  const auto later = std::ranges::find(kept, group.family, &Group::family);
  const bool is_retired = later != kept.end() && !is_of(read_family(connection, *later), group, connection);
  return is_retired ? "its kernels have changed since" : "";
}

/// By device name and data type. `left_out` gets a sentence for each of the other groups.
auto current_groups(SQLite::Database& connection, const std::string& driver, std::vector<std::string>& left_out) {
  std::map<std::pair<std::string, DataType>, std::vector<Group>> current;
  for (const Group& group : read_groups(connection)) {
    if (!driver.empty() && group.device.driver != driver) continue;
    std::vector<Group>& kept = current[{group.device.name, group.dtype}];
    if (const std::string reason = kept.empty() ? "" : conflict(group, kept, connection); reason.empty()) {
      kept.push_back(group);
    } else {
      left_out.push_back(fmt::format("{} measurements of {} in {} on {} are left out: {}", group.size, group.family,
                                     name_of(group.dtype), group.device.name, reason));
    }
  }
  return current;
}

}  // namespace

StoredTimings read_timings(Database& database, const std::string& driver) {
  StoredTimings stored;
  database.read([&](SQLite::Database& connection) {
    for (const auto& entry : current_groups(connection, driver, stored.left_out)) {
      stored.current.push_back(read_groups_together(connection, entry.second));
    }
  });
  return stored;
}

std::vector<std::string> superseded_timings(Database& database) {
  std::vector<std::string> left_out;
  database.read([&](SQLite::Database& connection) { current_groups(connection, "", left_out); });
  return left_out;
}

Timings read_timings(Database& database, const Device& device, DataType dtype, const std::vector<Family>& families,
                     double timeout_s) {
  Timings timings{device, dtype};
  database.read([&](SQLite::Database& connection) {
    std::vector<Group> groups = read_groups(connection);
    std::erase_if(groups, [&](const Group& group) {
      const auto is_it = [&](const Family& family) { return is_of(family, group, connection); };
      return !group.device.is_same_as(device) || group.dtype != dtype ||
             std::none_of(families.begin(), families.end(), is_it);
    });
    if (!groups.empty()) timings = read_groups_together(connection, groups, timeout_s);
  });
  return timings;
}

}  // namespace gemmsmith
