#include <nlohmann/json.hpp>

#include "database/reader.hpp"
#include "database/recorder.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

Family stored_family(const std::string& defines = "{}") {
  return toy_family(R"({"x": {"values": [1, 2]}})", "", defines);
}

void store_one(const std::string& path, const Device& device, const Family& family, double time_us) {
  Database database(path, Database::Access::write);
  const Shape shape{{8, 8, 8}};
  Recorder(database, device, {family}, {shape}, Json::object())
      .record(family.configure({1}), shape.problem, {Status::ok, "", {time_us}});
}

StoredTimings stored_in(const std::string& path) {
  Database database(path, Database::Access::read);
  return read_timings(database);
}

void check_refused_and_unchanged(const std::string& path, const std::string& message) {
  const std::string before = read_file(path);
  for (const auto access : {Database::Access::read, Database::Access::write}) {
    CHECK_THROWS_AS(Database(path, access), InputError);
    CHECK_THROWS_WITH(Database(path, access), mentions(path) && mentions(message));
  }
  CHECK(read_file(path) == before);
}

}  // namespace

TEST_CASE("each result can be read by others as soon as it is recorded") {
  const Scratch scratch;
  const Family family = stored_family();
  const Shape shape{{1, 2, 3, 4, DataType::f16, true, false, false}, 7, "=label, \"quoted\""};
  Database database(scratch / "t.db", Database::Access::write);
  Recorder recorder(database, mali_like(), {family}, {shape}, Json::object());
  recorder.record(family.configure({1}), shape.problem, {Status::ok, "", {3.5, 1.25, 9}, 0.5});
  recorder.record(family.configure({2}), shape.problem, {Status::build_failed, "line 1\nline 2"});

  const Timings timings = stored_in(scratch / "t.db").current.at(0);
  CHECK(Json(timings.device) == Json(mali_like()));
  CHECK(timings.families.at("toy").revision == family.revision);
  CHECK((timings.shapes.at(0).problem == shape.problem && timings.shapes[0].count == 7 &&
         timings.shapes[0].label == shape.label));
  REQUIRE(timings.attempts.size() == 2);
  CHECK(timings.attempts[0].time_us == 3.5);
  CHECK(timings.attempts[1].status == Status::build_failed);

  const std::vector<Record> rows = exported(scratch / "t.db");
  REQUIRE(rows.size() == 2);
  for (const auto& [column, value] : Record{{"device", "Mali-G715 r0p0"},
                                            {"dtype", "f16"},
                                            {"m", "1"},
                                            {"n", "2"},
                                            {"k", "3"},
                                            {"b", "4"},
                                            {"family", "toy"},
                                            {"config", "toy x=1"},
                                            {"status", "ok"},
                                            {"time_us", "3.5"},
                                            {"rhs_pack_us", "0.5"},
                                            {"label", "'" + shape.label}}) {
    CHECK(rows[0].at(column) == value);
  }
  CHECK((rows[1].at("time_us").empty() && rows[1].at("detail") == "line 1\nline 2"));
}

TEST_CASE("a closed database is one file with a schema version") {
  const Scratch scratch;
  store_one(scratch / "t.db", desktop_gpu(), stored_family(), 1);
  CHECK(stored_in(scratch / "t.db").current.size() == 1);
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / ""), {}) == 1);
  CHECK(SQLite::Database(scratch / "t.db").execAndGet("PRAGMA user_version").getInt() == 3);
}

TEST_CASE("timings of an edited kernel or an older driver are left out, with a note") {
  const Scratch scratch;
  const std::string path = scratch / "t.db";
  const auto only_time = [&] {
    const StoredTimings stored = stored_in(path);
    REQUIRE(stored.current.at(0).attempts.size() == 1);
    return stored.current[0].attempts[0].time_us;
  };
  store_one(path, desktop_gpu(), stored_family(), 1);
  store_one(path, desktop_gpu(), stored_family(R"({"EDITED": 1})"), 2);
  CHECK(only_time() == 2);
  CHECK_THAT(stored_in(path).left_out.at(0), mentions("its kernels have changed"));

  Device updated = desktop_gpu();
  updated.driver = "2.0";
  store_one(path, updated, stored_family(), 3);
  CHECK(only_time() == 3);
  CHECK_THAT(stored_in(path).left_out.at(0), mentions("from driver 1.0"));

  Database database(path, Database::Access::read);
  CHECK(read_timings(database, desktop_gpu(), DataType::f32, {stored_family()}, {}, 10).attempts.at(0).time_us == 1);
  CHECK(exported(path).size() == 3);
}

TEST_CASE("a failure is forgotten once a rule excludes its shape, and a timeout once more time is allowed") {
  const Scratch scratch;
  const Family careless = stored_family();
  const Family careful = toy_family(R"({"x": {"values": [1, 2]}})", R"("rules": ["m % x == 0"],)");
  const Shape shape{{7, 8, 8}};
  Database database(scratch / "t.db", Database::Access::write);
  Recorder recorder(database, desktop_gpu(), {careless}, {shape}, {{"timeout_s", 10.0}});
  recorder.record(careless.configure({1}), shape.problem, {Status::timeout});
  recorder.record(careless.configure({2}), shape.problem, {Status::wrong_result});
  const auto attempts = [&](double timeout_s) {
    return read_timings(database, desktop_gpu(), DataType::f32, {careful}, {}, timeout_s).attempts;
  };
  CHECK(attempts(10).size() == 2);
  const Recorder rerun(database, desktop_gpu(), {careful}, {shape}, Json::object());
  CHECK((attempts(10).size() == 1 && attempts(10)[0].status == Status::timeout));
  CHECK(attempts(60).empty());
}

TEST_CASE("a file that is not our database is refused and left as it was") {
  Scratch scratch;
  check_refused_and_unchanged(scratch.add("notes.txt", "m,n,k\n1,2,3\n"), "is not a gemmsmith database");
  check_refused_and_unchanged(scratch.add("one byte", "x"), "is not a gemmsmith database");

  SQLite::Database(scratch / "other.db", SQLite::OPEN_CREATE | SQLite::OPEN_READWRITE)
      .exec("CREATE TABLE photos (name)");
  check_refused_and_unchanged(scratch / "other.db", "of another program");

  store_one(scratch / "newer.db", desktop_gpu(), stored_family(), 1);
  check_refused_and_unchanged(scratch.add("cut.db", read_file(scratch / "newer.db").substr(0, 5000)), "damaged");
  SQLite::Database(scratch / "newer.db", SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  check_refused_and_unchanged(scratch / "newer.db", "schema version 99");

  CHECK_THROWS_WITH(Database(scratch / "missing.db", Database::Access::read), mentions("no such file"));
  CHECK_FALSE(std::filesystem::exists(scratch / "missing.db"));
}

}  // namespace gemmsmith::testing
