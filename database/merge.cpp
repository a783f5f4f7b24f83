#include "database/merge.hpp"

#include <array>
#include <map>
#include <unordered_map>

#include "database/rows.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

struct MergeRule {
  std::string_view table;
  /// What becomes of a row that both have. It must not matter which was there first. A WHERE is what they must share.
  std::string_view update;
};

/// A table comes after those that it refers to. What a tuning had in flight stays with its own machine.
constexpr std::array<MergeRule, 9> kMergeRules{{
    {"device", R"sql(description = iif((excluded.last_used, excluded.description) > (last_used, description),
                                       excluded.description, description),
                     last_used = max(last_used, excluded.last_used))sql"},
    {"family",
     R"sql(files = coalesce(iif((excluded.last_used, excluded.files) > (last_used, files), excluded.files, NULL),
                                      files, excluded.files),
                     last_used = max(last_used, excluded.last_used))sql"},
    {"configuration", "parameters = max(parameters, excluded.parameters)"},
    {"problem", "m = m"},
    {"shape", "count = max(count, excluded.count), label = max(label, excluded.label)"},
    {"length_range", "count = max(count, excluded.count), label = max(label, excluded.label)"},
    {"checked", "transposes = transposes | excluded.transposes"},
    {"run", R"sql(settings = iif((length(excluded.settings), excluded.settings) > (length(settings), settings),
                                 excluded.settings, settings),
                  started = min(started, excluded.started)
                  WHERE (device_id, clock, cache) = (excluded.device_id, excluded.clock, excluded.cache))sql"},
    {"measurement", R"sql(detail = max(detail, excluded.detail)
                          WHERE (configuration_id, problem_id, time_us) IS
                                (excluded.configuration_id, excluded.problem_id, excluded.time_us)
                            AND status = excluded.status)sql"},
}};

std::int64_t count_measurements(Database& database) {
  return database.use(
      [](SQLite::Database& each) { return each.execAndGet("SELECT count(*) FROM measurement").getInt64(); });
}

/// Copies one source, inside the target's transaction.
class Copier {
 public:
  Copier(Database& source, Database& target) : source_(source), target_(target) {}

  void copy_all() {
    source_.use([&](SQLite::Database& from) {
      const SQLite::Transaction snapshot(from);
      for (const MergeRule& rule : kMergeRules) copy(rule, from);
    });
    for (const auto& ids : new_ids_["family_id"]) {
      target_.use([&](SQLite::Database& into) {
        located(source_.path().string(), [&] { require_complete_configs(into, ids.second); });
      });
    }
  }

 private:
  void copy(const MergeRule& rule, SQLite::Database& from) {
    SQLite::Statement row(from, fmt::format("SELECT * FROM {}", rule.table));
    const bool has_id = row.getColumnName(0) == std::string_view("id");
    const std::string sql =
        fmt::format("INSERT INTO {} VALUES ({}) ON CONFLICT DO UPDATE SET {} RETURNING rowid", rule.table,
                    fmt::join(std::vector(to_size(row.getColumnCount()), '?'), ","), rule.update);
    SQLite::Statement insert = target_.use([&](SQLite::Database& into) { return SQLite::Statement(into, sql); });
    while (row.executeStep()) {
      for (int i = has_id ? 1 : 0; i < row.getColumnCount(); ++i) bind(insert, i + 1, row.getColumn(i));
      if (!target_.use([&](SQLite::Database& /*into*/) { return insert.executeStep(); })) {
        throw InputError("{}: has a run that another database has with other results; was one of them edited?",
                         source_.path().string());
      }
      if (has_id) {
        new_ids_[fmt::format("{}_id", rule.table)][row.getColumn(0).getInt64()] = insert.getColumn(0).getInt64();
      }
      insert.reset();
    }
  }

  void bind(SQLite::Statement& insert, int place, const SQLite::Column& column) {
    if (const auto ids = new_ids_.find(std::string_view(column.getName())); ids != new_ids_.end()) {
      const auto id = ids->second.find(column.getInt64());
      if (id == ids->second.end()) {
        throw InputError("{}: the database is damaged (a {} refers to nothing)", source_.path().string(), ids->first);
      }
      return insert.bind(place, id->second);
    }
    if (column.isNull()) return insert.bind(place);
    if (column.isInteger()) return insert.bind(place, column.getInt64());
    column.isFloat() ? insert.bind(place, column.getDouble()) : insert.bind(place, column.getString());
  }

  Database& source_;
  Database& target_;
  std::map<std::string, std::unordered_map<std::int64_t, std::int64_t>, std::less<>> new_ids_;  ///< by column
};

}  // namespace

std::vector<Merged> merge_databases(const std::vector<std::filesystem::path>& sources, Database& target) {
  std::vector<Merged> merged;
  target.write([&](SQLite::Database& /*connection*/) {
    for (const std::filesystem::path& path : sources) {
      Database source(path, Database::Access::read);
      const std::int64_t before = count_measurements(target);
      Copier(source, target).copy_all();
      merged.push_back({count_measurements(source), count_measurements(target) - before});
    }
  });
  return merged;
}

}  // namespace gemmsmith
