// Full disks, read-only folders, damaged files and migrations.

#include <fmt/format.h>

#include <fstream>

#include "database/import/import.hpp"
#include "database/import/timing_file.hpp"
#include "database/reader.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

std::string table_of(int shapes) {
  std::string text = "m,n,k,few,many\n";
  for (int m = 1; m <= shapes; ++m) text += fmt::format("{0},8,8,{0},50\n", m);
  return text;
}

std::string imported(Scratch& scratch, int shapes) {
  Database database(scratch / "t.db", Database::Access::write);
  store_runs(database, read_timing_file(scratch.add("gpu.csv", table_of(shapes)), {}).runs);
  return scratch / "t.db";
}

/// Runs a shell script that may mount, with `words` as its $1 and so on. Nothing outside it sees the mounts.
std::optional<Finished> with_own_mounts(const std::string& script, const Words& words) {
  if (run_program({"unshare", "-rm", "true"}).status != 0) {
    WARN("SKIPPED: this system allows no private mounts");
    return std::nullopt;
  }
  Words command{"unshare", "-rm", "sh", "-c", script, "sh"};
  command.insert(command.end(), words.begin(), words.end());
  return run_program(command);
}

}  // namespace

TEST_CASE("a full disk stops a tuning with a clear error, and it continues once there is room") {
  const ScriptedTuning tuning(100, R"((done == 10 and not marked('full') and mark('full') and
                                       os.system(f'cat /dev/zero >"{FOLDER}/disk/filler"'),
                                       100 if x == 0 else 200 + x)[1])");
  make_folder(tuning / "disk");
  Words words = tuning.command();
  std::ranges::replace(words, tuning.database(), tuning / "disk/t.db");
  words.insert(words.begin(), {tuning / "disk", tuning.database()});
  const auto finished = with_own_mounts(R"(disk=$1 copy=$2; shift 2; mount -t tmpfs -o size=4m none "$disk"
                                           "$@"; echo "status $?"; rm "$disk/filler"
                                           "$@" && cp "$disk/t.db" "$copy")",
                                        words);
  if (!finished) return;
  CHECK_THAT(finished->out, mentions("status 1"));
  CHECK_THAT(finished->err, mentions("t.db: database or disk is full") && mentions("Continuing f16 from"));
  CHECK(tuning.statuses() == std::map<std::string, int>{{"ok", 100}});
}

TEST_CASE("in a read-only folder a database can be read, and writing is refused") {
  Scratch scratch;
  const std::string before = read_file(imported(scratch, 3));
  const auto finished = with_own_mounts(R"(mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; cd "$1"
                                           "$2" query --db t.db --shape 2x8x8
                                           "$2" import gpu.csv --device other --db t.db; echo "old $?"
                                           "$2" import gpu.csv --db new.db; echo "new $?"
                                           "$2" fit --db t.db --out model.json; echo "fit $?")",
                                        {scratch / "", built_program("gemmsmith")});
  if (!finished) return;
  CHECK_THAT(finished->out, mentions("few\nold 2\nnew 2\nfit 1"));
  CHECK_THAT(finished->err, mentions("t.db: the file or its folder is read-only") &&
                                mentions("new.db: cannot be opened") &&
                                mentions("cannot write model.json: Read-only file system"));
  CHECK(read_file(scratch / "t.db") == before);
}

TEST_CASE("an import or an output that runs out of room leaves the old file whole") {
  Scratch scratch;
  const std::string database = imported(scratch, 3);
  const auto with_room_for = [](int kib, Words words) {
    words.insert(words.begin(), {"prlimit", fmt::format("--fsize={}", kib * 1024), built_program("gemmsmith")});
    return run_program(words);
  };
  const Finished import = with_room_for(100, {"import", scratch.add("big.csv", table_of(5000)), "--db", database});
  CHECK(import.status == 1);
  CHECK_THAT(import.err, mentions("t.db: ") && mentions("make room on the disk"));
  CHECK(exported(database).size() == 6);

  const Finished fit = with_room_for(1, {"fit", "--db", database, "--out", scratch.add("out/model.json", "old")});
  CHECK(fit.status == 1);
  CHECK_THAT(fit.err, mentions("cannot write") && mentions("model.json: File too large"));
  CHECK(read_file(scratch / "out/model.json") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / "out"), {}) == 1);
}

TEST_CASE("damage anywhere in a database is found before anything is written") {
  Scratch scratch;
  const std::string sound = read_file(imported(scratch, 300));
  constexpr std::size_t kPage = 4096;
  for (std::size_t start = kPage; start < sound.size(); start += kPage) {
    const std::string damaged = std::string(sound).replace(start, kPage, kPage, 'x');
    const std::string path = scratch.add("damaged.db", damaged);
    CHECK_THROWS_WITH(Database(path, Database::Access::write), mentions("damaged.db: the database is damaged"));
    CHECK(read_file(path) == damaged);
  }
}

TEST_CASE("rows that make no sense are reported as damage to their file") {
  Scratch scratch;
  const std::string path = imported(scratch, 3);
  SQLite::Database(path, SQLite::OPEN_READWRITE)
      .exec(GENERATE("UPDATE device SET description = '{'", "UPDATE configuration SET parameters = '[]'",
                     "DELETE FROM shape", "UPDATE problem SET dtype = 'f64'"));
  Database database(path, Database::Access::read);
  CHECK_THROWS_WITH(read_timings(database), mentions("t.db: the database is damaged"));
}

TEST_CASE("an older database is migrated for writing, only in memory for reading, and not at all if a step fails") {
  Scratch scratch;
  const std::string path = imported(scratch, 3);
  const std::string before = read_file(path);
  std::vector<const char*> later(schema_steps().begin(), schema_steps().end());
  later.push_back("ALTER TABLE run ADD COLUMN host TEXT; UPDATE run SET host = 'unknown'");
  const auto check_migrated = [&](Database::Access access) {
    Database database(path, access, later);
    CHECK(read_timings(database).current.at(0).attempts.size() == 6);
    CHECK(database.use([](auto& sql) { return sql.execAndGet("SELECT host FROM run").getString(); }) == "unknown");
  };
  check_migrated(Database::Access::read);
  CHECK(read_file(path) == before);

  later.push_back("DROP TABLE missing");
  CHECK_THROWS_WITH(Database(path, Database::Access::write, later), mentions("no such table"));
  CHECK(read_file(path) == before);

  later.pop_back();
  check_migrated(Database::Access::write);
  check_migrated(Database::Access::write);
  CHECK_THROWS_WITH(Database(path, Database::Access::read), mentions("use a newer gemmsmith"));
}

}  // namespace gemmsmith::testing
