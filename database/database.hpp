// An open timings database. Opening checks that the file is ours before anything is written to it.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <optional>

#include "kernels/spec/problem.hpp"

namespace gemmsmith {

class Database {
 public:
  enum class Access { read, write };

  /// Writing creates the file if need be. Throws an InputError for a missing, foreign, damaged or newer file.
  Database(std::filesystem::path path, Access access);
  /// An empty one in memory.
  Database();
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Runs `action` on the connection, and turns SQLite's errors into ones that name the file.
  template <typename Action>
  decltype(auto) use(Action&& action) {
    try {
      return std::forward<Action>(action)(*connection_);
    } catch (const SQLite::Exception& error) {
      fail(error);
    }
  }

 private:
  [[nodiscard]] int checked_version();
  void upgrade();
  [[noreturn]] void fail(const SQLite::Exception& error) const;

  std::filesystem::path path_;
  Access access_;
  std::optional<SQLite::Database> connection_;
};

/// A write transaction. It takes the lock at once, since one that reads first can fail without waiting for it.
class WriteTransaction {
 public:
  explicit WriteTransaction(SQLite::Database& connection);
  ~WriteTransaction();
  WriteTransaction(const WriteTransaction&) = delete;
  WriteTransaction& operator=(const WriteTransaction&) = delete;

  void commit();

 private:
  SQLite::Database& connection_;
  bool committed_ = false;
};

/// From a row that has the columns of the tables `problem` and `shape`.
Shape shape_in(const SQLite::Statement& row);

}  // namespace gemmsmith
