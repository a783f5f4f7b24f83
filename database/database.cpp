#include "database/database.hpp"

#include <sqlite3.h>

#include "database/schema.hpp"
#include "kernels/spec/error.hpp"

namespace gemmsmith {

namespace fs = std::filesystem;

Database::Database(fs::path path, Access access) : path_(std::move(path)), access_(access) {
  constexpr int kBusyTimeoutMs = 30'000;
  std::error_code ignored;
  if (fs::is_directory(path_, ignored)) throw InputError("{}: is a folder, not a database", path_.string());
  if (access == Access::read && !fs::exists(path_, ignored)) {
    throw InputError("{}: no such file; `gemmsmith tune` makes a database", path_.string());
  }
  // SQLite would take a file of one byte for an empty database, and overwrite it.
  if (fs::file_size(path_, ignored) == 1) throw InputError("{}: is not a gemmsmith database", path_.string());
  try {
    const int flags = access == Access::read ? SQLite::OPEN_READONLY : SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE;
    // An absolute path is never one of SQLite's special names, such as ":memory:".
    connection_.emplace(fs::absolute(path_).string(), flags, kBusyTimeoutMs);
    const int version = checked_version();
    if (access == Access::read) {
      if (version == 0) throw InputError("{}: is empty, not a gemmsmith database", path_.string());
      return;
    }
    // A write-ahead log makes a commit cheap and lets others read during a tuning.
    connection_->exec("PRAGMA foreign_keys = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    upgrade();
  } catch (const SQLite::Exception& error) {
    fail(error);
  }
}

Database::Database()
    : path_(":memory:"), access_(Access::write), connection_(std::in_place, path_, SQLite::OPEN_READWRITE) {
  upgrade();
}

Database::~Database() {
  // Leave one plain file, which can be copied or read in a read-only folder. This fails harmlessly if it is in use.
  if (access_ == Access::write) connection_->tryExec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
}

int Database::checked_version() {
  SQLite::Statement header(*connection_,
                           "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                           " FROM pragma_application_id, pragma_user_version");
  header.executeStep();
  const int application = header.getColumn(0).getInt();
  const int version = header.getColumn(1).getInt();
  const bool is_empty = application == 0 && version == 0 && header.getColumn(2).getInt() == 0;
  if (!is_empty && (application != kApplicationId || version < 1)) {
    throw InputError("{}: is an SQLite database of another program, not of gemmsmith", path_.string());
  }
  if (std::cmp_greater(version, schema_steps().size())) {
    throw InputError("{}: has schema version {}, but this gemmsmith knows only up to {}; use a newer gemmsmith",
                     path_.string(), version, schema_steps().size());
  }
  return version;
}

void Database::upgrade() {
  WriteTransaction transaction(*connection_);
  const auto steps = schema_steps().subspan(to_size(checked_version()));  // again, now that no one else can write
  if (steps.empty()) return;
  for (const char* step : steps) connection_->exec(step);
  connection_->exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, schema_steps().size()));
  transaction.commit();
}

void Database::fail(const SQLite::Exception& error) const {
  switch (error.getErrorCode()) {
    case SQLITE_NOTADB: throw InputError("{}: is not a gemmsmith database", path_.string());
    case SQLITE_CORRUPT: throw InputError("{}: the database is damaged ({})", path_.string(), error.what());
    case SQLITE_CANTOPEN:
      throw InputError("{}: cannot be opened; check that its folder exists and may be written", path_.string());
    default: throw Error("{}: {}", path_.string(), error.what());
  }
}

WriteTransaction::WriteTransaction(SQLite::Database& connection) : connection_(connection) {
  connection_.exec("BEGIN IMMEDIATE");
}

WriteTransaction::~WriteTransaction() {
  if (!committed_) connection_.tryExec("ROLLBACK");
}

void WriteTransaction::commit() {
  connection_.exec("COMMIT");
  committed_ = true;
}

Shape shape_in(const SQLite::Statement& row) {
  const auto number = [&](const char* column) { return row.getColumn(column).getInt64(); };
  return {{number("m"), number("n"), number("k"), number("b"), parse_data_type(row.getColumn("dtype").getString()),
           number("trans_a") != 0, number("trans_b") != 0, number("rhs_constant") != 0},
          number("count"),
          row.getColumn("label").getString()};
}

}  // namespace gemmsmith
