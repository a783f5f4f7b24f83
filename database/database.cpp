#include "database/database.hpp"

#include <SQLiteCpp/Backup.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "core/problem_fields.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kPatience = std::chrono::minutes(5);  // with another writer, such as a large import

/// Without them, SQLite reports a fault of the disk, or waits for a writer that does not exist.
///
/// The file is left open: closing any descriptor of it would drop all locks that SQLite holds in this process.
void require_locks(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  struct flock first_byte {};  // SQLite locks others
  first_byte.l_type = F_RDLCK;
  first_byte.l_len = 1;
  const int error = fcntl(file, F_SETLK, &first_byte) == 0 ? 0 : errno;
  first_byte.l_type = F_UNLCK;
  fcntl(file, F_SETLK, &first_byte);
  if (error == 0 || error == EAGAIN || error == EACCES) return;
  throw Failure(
      "{}: its file system has no locks ({}), which a database needs. Keep it on a local disk, and copy it afterwards",
      path.string(), std::generic_category().message(error));
}

}  // namespace

Database::Database(fs::path path, Access access, SchemaSteps schema) : path_(std::move(path)), access_(access) {
  std::error_code ignored;
  if (fs::is_directory(path_, ignored)) throw InputError("{}: is a folder, not a database", path_.string());
  if (access == Access::read && !fs::exists(path_, ignored)) {
    throw InputError("{}: no such file; `gemmsmith tune` makes a database", path_.string());
  }
  // SQLite would take a file of one byte for an empty database, and overwrite it.
  if (fs::file_size(path_, ignored) == 1) throw InputError("{}: is not a gemmsmith database", path_.string());
  try {
    // A reader too may have to roll back what a killed writer left. A protected file still opens, for reading.
    const int flags = SQLite::OPEN_READWRITE | (access == Access::write ? SQLite::OPEN_CREATE : 0);
    // An absolute path is never one of SQLite's special names, such as ":memory:".
    connection_.emplace(fs::absolute(path_).string(), flags);
    if (connection_->tryExec("PRAGMA schema_version") != SQLITE_OK) require_locks(path_);
    connection_->setBusyTimeout(static_cast<int>(kPatience.count()));
    const std::size_t version = checked_version(schema);
    if (access == Access::read && version == 0) {
      throw InputError("{}: is empty, not a gemmsmith database", path_.string());
    }
    check_pages();
    if (version < schema.size()) {
      if (access == Access::read) move_into_memory();
      upgrade(schema);
      if (access == Access::write && version > 0) {
        migration_ = fmt::format("{}: migrated from schema version {} to {}, which earlier releases cannot open",
                                 path_.string(), version, schema.size());
      }
    }
    if (access == Access::write) start_write_ahead_log();
  } catch (const SQLite::Exception& error) {
    fail(error);
  }
}

Database::Database()
    : path_(":memory:"), access_(Access::write), connection_(std::in_place, path_, SQLite::OPEN_READWRITE) {
  upgrade(schema_steps());
}

Database::~Database() {
  // Leave one plain file, which can be copied or read in a read-only folder. This fails harmlessly if it is in use.
  if (access_ == Access::write) connection_->tryExec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
}

std::size_t Database::checked_version(SchemaSteps schema) {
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
  if (std::cmp_greater(version, schema.size())) {
    throw InputError("{}: has schema version {}, but this gemmsmith knows only up to {}; use a newer gemmsmith",
                     path_.string(), version, schema.size());
  }
  return to_size(version);
}

void Database::check_pages() {
  const std::string verdict = connection_->execAndGet("PRAGMA quick_check(1)").getString();
  if (verdict != "ok") throw SQLite::Exception(verdict.substr(verdict.rfind('\n') + 1), SQLITE_CORRUPT);
}

void Database::move_into_memory() {
  SQLite::Database copy(":memory:", SQLite::OPEN_READWRITE);
  SQLite::Backup(copy, *connection_).executeStep();
  *connection_ = std::move(copy);
}

void Database::upgrade(SchemaSteps schema) {
  connection_->exec("PRAGMA foreign_keys = OFF");  // a step may replace a table that others refer to
  write([&](SQLite::Database& connection) {
    // The version is read again, now that no one else can write.
    for (const char* step : schema.subspan(checked_version(schema))) connection.exec(step);
    connection.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, schema.size()));
  });
}

/// It makes a commit cheap, and lets others read during a tuning.
void Database::start_write_ahead_log() {
  // When two make this change at once, SQLite refuses one of them without waiting.
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (connection_->tryExec("PRAGMA journal_mode = WAL") == SQLITE_BUSY &&
         std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  connection_->exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
}

void Database::write(const std::function<void(SQLite::Database&)>& action) {
  use([&](SQLite::Database& connection) {
    connection.exec("BEGIN IMMEDIATE");  // one that reads first can fail without waiting for the lock
    try {
      action(connection);
      connection.exec("COMMIT");
    } catch (...) {
      connection.tryExec("ROLLBACK");
      throw;
    }
  });
}

void Database::read(const std::function<void(SQLite::Database&)>& action) try {
  const SQLite::Transaction snapshot(*connection_);
  action(*connection_);
} catch (const SQLite::Exception& error) {
  fail(error);
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  throw InputError("{}: the database is damaged ({})", path_.string(), error.what());
}

void Database::fail(const SQLite::Exception& error) const {
  const std::string name = path_.string();
  switch (error.getErrorCode()) {
    case SQLITE_NOTADB: throw InputError("{}: is not a gemmsmith database", name);
    case SQLITE_CORRUPT:
      throw InputError("{}: the database is damaged ({}); `sqlite3 FILE .recover` may save some of it", name,
                       error.what());
    case SQLITE_CANTOPEN:
      throw InputError("{}: cannot be opened; check that its folder exists and may be written", name);
    case SQLITE_READONLY: throw InputError("{}: the file or its folder is read-only", name);
    case SQLITE_FULL:
    case SQLITE_IOERR:
      throw Failure("{}: {}. All that was stored before is kept; make room on the disk, and run the same command again",
                    name, error.what());
    case SQLITE_BUSY: throw Failure("{}: another program keeps it locked", name);
    default: throw Failure("{}: {}", name, error.what());
  }
}

bool is_database_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  constexpr std::string_view kSqliteMagic = "SQLite format 3";
  std::string start(kSqliteMagic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kSqliteMagic;
}

Shape shape_in(const SQLite::Statement& row) {
  Shape shape{{}, row.getColumn("count").getInt64(), row.getColumn("label").getString()};
  for (const ProblemField& field : kProblemFields) {
    const SQLite::Column column = row.getColumn(std::string(field.name).c_str());
    if (field.kind() == ProblemField::Kind::name) {
      field.set_name(shape.problem, column.getString());
    } else {
      field.set(shape.problem, column.getInt64());
    }
  }
  return shape;
}

}  // namespace gemmsmith
