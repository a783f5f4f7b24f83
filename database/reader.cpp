#include "database/reader.hpp"

#include <SQLiteCpp/VariadicBind.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "core/variables.hpp"
#include "database/borrowed_rules.hpp"
#include "database/rows.hpp"
#include "kernels/kernel.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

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

/// By data type, and then the most recently used first.
std::vector<Group> read_groups(SQLite::Database& connection) {
  SQLite::Statement row(connection, R"sql(
      SELECT device.id, device.description, dtype, family.id, family.name, revision, size
      FROM (SELECT device_id, dtype, family_id, count(*) AS size
            FROM measurement JOIN run ON run.id = run_id JOIN problem ON problem.id = problem_id
                             JOIN configuration ON configuration.id = configuration_id
            GROUP BY device_id, dtype, family_id)
      JOIN device ON device.id = device_id JOIN family ON family.id = family_id
      ORDER BY dtype, device.last_used DESC, device.driver, device.id, family.last_used DESC, revision)sql");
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

TimingMethod method_in(const SQLite::Statement& row) {
  return {parse_clock(row.getColumn("clock").getString()), parse_cache(row.getColumn("cache").getString())};
}

/// The rows of `groups`, which share their device and data type. It ends in a condition.
std::string rows_of(const std::vector<Group>& groups) {
  std::vector<std::int64_t> family_ids;
  for (const Group& group : groups) family_ids.push_back(group.family_id);
  return fmt::format(
      "FROM measurement JOIN run ON run.id = run_id JOIN problem ON problem.id = problem_id"
      " JOIN configuration ON configuration.id = configuration_id"
      " WHERE device_id = {} AND dtype = '{}' AND family_id IN ({})",
      groups.front().device_id, name_of(groups.front().dtype), fmt::join(family_ids, ","));
}

std::string subject_of(const Group& group) {
  return fmt::format("in {} on {}", name_of(group.dtype), group.device.name);
}

/// Of the methods that have times, the one that the device used last. `stored` gets what there is to say of the times.
TimingMethod current_method(SQLite::Database& connection, const std::vector<Group>& groups, StoredTimings& stored) {
  SQLite::Statement row(connection, fmt::format(R"sql(
      SELECT clock, cache, count(*) AS size, count(slowdown) AS corrected, max(max(slowdown, 1 / slowdown)) AS most
      {} AND status = 'ok' GROUP BY clock, cache
      ORDER BY (SELECT max(started) FROM run AS other
                WHERE (other.device_id, other.clock, other.cache) = (run.device_id, run.clock, run.cache)) DESC,
               clock, cache)sql",
                                                rows_of(groups)));
  if (!row.executeStep()) return kHostWarm;
  const TimingMethod method = method_in(row);
  if (const std::int64_t corrected = row.getColumn("corrected").getInt64(); corrected > 0) {
    stored.corrected.push_back(fmt::format(
        "release 0.1 corrected {} {} for drift, by factors of up to {:.3g}. They count as they were observed, so the "
        "device's changing speed is in them; a new tuning can be trusted more",
        counted(to_size(corrected), "time"), subject_of(groups.front()), row.getColumn("most").getDouble()));
  }
  while (row.executeStep()) {
    stored.left_out.push_back(fmt::format(
        "{} times {} are left out: they are from {}, and there are later ones from {}",
        row.getColumn("size").getInt64(), subject_of(groups.front()), method_in(row).text(), method.text()));
  }
  return method;
}

using IndexById = std::unordered_map<std::int64_t, std::size_t>;

std::vector<Attempt> read_attempts(SQLite::Database& connection, const std::string& wanted, const IndexById& shape_at,
                                   const IndexById& config_at) {
  SQLite::Statement row(connection, fmt::format(R"sql(
      SELECT problem_id, configuration_id, status, time_us * ifnull(slowdown, 1), run_id, side_by_side,
             iif(side_by_side IS NULL, NULL, ifnull((SELECT min(value) FROM json_each(samples_us)), time_us)),
             private_bytes
      {} ORDER BY started, run.key, sequence)sql",
                                                wanted));
  std::vector<Attempt> attempts;
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> comparisons;
  while (row.executeStep()) {
    Attempt& attempt = attempts.emplace_back(
        Attempt{shape_at.at(row.getColumn(0).getInt64()), config_at.at(row.getColumn(1).getInt64()),
                parse_status(row.getColumn(2).getText()), row.getColumn(3).getDouble()});
    if (!row.isColumnNull(7)) attempt.private_bytes = row.getColumn(7).getInt();
    if (!is_time(row.getColumn(6).getDouble())) continue;
    const std::pair key(row.getColumn(4).getInt64(), row.getColumn(5).getInt64());
    attempt.comparison = comparisons.emplace(key, comparisons.size() + 1).first->second;
    attempt.fastest_us = static_cast<float>(row.getColumn(6).getDouble());
  }
  return attempts;
}

std::size_t count_unmeasured(SQLite::Database& connection, std::int64_t device_id, const Timings& timings) {
  const std::int64_t called =
      connection
          .execAndGet(fmt::format("SELECT count(*) FROM shape JOIN problem ON problem.id = problem_id WHERE device_id "
                                  "= {} AND dtype = '{}' AND count > 0",
                                  device_id, name_of(timings.dtype)))
          .getInt64();
  return to_size(called - std::ranges::count_if(timings.shapes, [](const Shape& shape) { return shape.count > 0; }));
}

/// `groups` share their device and data type. Of those of one family, which have the same code, the first gives the
/// rules.
Timings read_groups_together(SQLite::Database& connection, const std::vector<Group>& groups, const TimingMethod& method,
                             double timeout_s = 0) {
  Timings timings{.device = groups.front().device, .dtype = groups.front().dtype, .method = method};
  for (const Group& group : groups) timings.families.emplace(group.family, read_family(connection, group));
  const std::string wanted = fmt::format(
      "{} AND (status != 'ok' OR (clock, cache) = ('{}', '{}'))"
      " AND (status != 'timeout' OR ifnull(json_extract(settings, '$.timeout_s') >= {}, 1))",
      rows_of(groups), name_of(method.clock), name_of(method.cache), timeout_s);

  IndexById shape_at;
  SQLite::Statement shape(connection, fmt::format("SELECT * FROM problem JOIN shape ON problem.id = shape.problem_id"
                                                  " WHERE shape.device_id = {} AND problem.id IN (SELECT problem_id {})"
                                                  " ORDER BY {}",
                                                  groups.front().device_id, wanted, field_names()));
  while (shape.executeStep()) {
    shape_at[shape.getColumn("id").getInt64()] = timings.shapes.size();
    timings.shapes.push_back(shape_in(shape));
  }

  IndexById config_at;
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

  SQLite::Statement checked(connection,
                            "SELECT configuration_id, transposes FROM checked WHERE (device_id, dtype) = (?, ?)");
  SQLite::bind(checked, groups.front().device_id, std::string(name_of(timings.dtype)));
  while (checked.executeStep()) {
    if (const auto found = config_at.find(checked.getColumn(0).getInt64()); found != config_at.end()) {
      timings.checked[timings.configs[found->second].text] |= checked.getColumn(1).getUInt();
    }
  }

  timings.attempts = read_attempts(connection, wanted, shape_at, config_at);
  timings.unmeasured_shapes = count_unmeasured(connection, groups.front().device_id, timings);
  timings.ranges = read_ranges(connection, groups.front().device_id);
  std::erase_if(timings.ranges, [&](const Shape& range) { return range.problem.dtype != timings.dtype; });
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

/// The start of a driver's text will do, as "3.0" does for a Mali's "3.0 v1.r44p0", unless some driver is just that.
std::vector<Group> of_driver(std::vector<Group> groups, const std::string& driver) {
  if (driver.empty()) return groups;
  const auto is_exact = [&](const Group& group) { return group.device.driver == driver; };
  const bool has_exact = std::ranges::any_of(groups, is_exact);
  std::erase_if(groups, [&](const Group& group) {
    return has_exact ? !is_exact(group) : !group.device.driver.starts_with(driver + ' ');
  });
  return groups;
}

/// By device name and data type. `left_out` gets a sentence for each of the other groups.
auto current_groups(SQLite::Database& connection, const std::string& driver, std::vector<std::string>& left_out) {
  std::map<std::pair<std::string, DataType>, std::vector<Group>> current;
  for (const Group& group : of_driver(read_groups(connection), driver)) {
    std::vector<Group>& kept = current[{group.device.name, group.dtype}];
    if (const std::string reason = kept.empty() ? "" : conflict(group, kept, connection); reason.empty()) {
      kept.push_back(group);
    } else {
      left_out.push_back(fmt::format("{} measurements of {} {} are left out: {}", group.size, group.family,
                                     subject_of(group), reason));
    }
  }
  return current;
}

}  // namespace

StoredTimings read_timings(Database& database, const std::string& driver) {
  StoredTimings stored;
  database.read([&](SQLite::Database& connection) {
    for (const auto& entry : current_groups(connection, driver, stored.left_out)) {
      stored.current.push_back(
          read_groups_together(connection, entry.second, current_method(connection, entry.second, stored)));
    }
  });
  return stored;
}

std::vector<std::string> superseded_timings(Database& database) {
  StoredTimings stored;
  database.read([&](SQLite::Database& connection) {
    for (const auto& entry : current_groups(connection, "", stored.left_out)) {
      current_method(connection, entry.second, stored);
    }
  });
  return stored.left_out;
}

std::optional<TimingMethod> last_method(Database& database, const std::string& device_name) {
  std::optional<TimingMethod> method;
  database.read([&](SQLite::Database& connection) {
    SQLite::Statement row(connection,
                          "SELECT clock, cache, name FROM run JOIN device ON device.id = device_id"
                          " ORDER BY started DESC, key");
    while (!method && row.executeStep()) {
      if (without_versions(row.getColumn("name").getString()) == device_name) method = method_in(row);
    }
  });
  return method;
}

Timings read_timings(Database& database, const Device& device, DataType dtype, const std::vector<Family>& families,
                     const TimingMethod& method, double timeout_s) {
  Timings timings{.device = device, .dtype = dtype, .method = method};
  database.read([&](SQLite::Database& connection) {
    std::vector<Group> groups = read_groups(connection);
    std::erase_if(groups, [&](const Group& group) {
      const auto is_it = [&](const Family& family) { return is_of(family, group, connection); };
      return !group.device.is_same_as(device) || group.dtype != dtype ||
             std::none_of(families.begin(), families.end(), is_it);
    });
    if (groups.empty()) return;
    // Rows of one device may differ in the versions that its name once had.
    std::erase_if(groups,
                  [latest = groups.front().device_id](const Group& group) { return group.device_id != latest; });
    timings = read_groups_together(connection, groups, method, timeout_s);
  });
  return timings;
}

}  // namespace gemmsmith
