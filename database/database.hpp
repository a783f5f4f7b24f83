// An open timings database. Opening checks that the file is ours, and sound, before anything is written to it.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "core/problem.hpp"
#include "database/schema.hpp"

namespace gemmsmith {

class Database {
 public:
  enum class Access { read, write };

  /// Writing creates the file if need be, and migrates an older one; reading migrates a copy in memory.
  /// Throws an InputError for a missing, foreign, damaged or newer file.
  Database(std::filesystem::path path, Access access, SchemaSteps schema = schema_steps());
  /// An empty one in memory.
  Database();
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// What to tell the user if the file has just been migrated.
  [[nodiscard]] const std::optional<std::string>& migration() const { return migration_; }

  /// Runs `action` on the connection, and turns SQLite's errors into ones that name the file.
  template <typename Action>
  decltype(auto) use(Action&& action) {
    try {
      return std::forward<Action>(action)(*connection_);
    } catch (const SQLite::Exception& error) {
      fail(error);
    }
  }
  /// The same in a transaction: all of it is stored, or nothing.
  void write(const std::function<void(SQLite::Database&)>& action);
  /// The same on a snapshot, since a tuning may be adding rows. Rows that make no sense are an InputError.
  void read(const std::function<void(SQLite::Database&)>& action);

 private:
  [[nodiscard]] std::size_t checked_version(SchemaSteps schema);
  void check_pages();
  void move_into_memory();
  void upgrade(SchemaSteps schema);
  void start_write_ahead_log();
  [[noreturn]] void fail(const SQLite::Exception& error) const;

  std::filesystem::path path_;
  Access access_;
  std::optional<std::string> migration_;
  std::optional<SQLite::Database> connection_;
};

/// Of any program, going by its first bytes.
bool is_database_file(const std::filesystem::path& path);

/// From a row that has the columns of the tables `problem` and `shape`.
Shape shape_in(const SQLite::Statement& row);

}  // namespace gemmsmith
