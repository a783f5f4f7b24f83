// Times that were taken in different ways are stored as such, and never pooled.
#include <nlohmann/json.hpp>
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

/// The host's clock favours x = 0, and the device's x = 3.
constexpr const char* kByClock = "(50 + 9 * x if clock == 'host' else 20 - 4 * x) + (5 if cache == 'cold' else 0)";
const Words kOnHostWarm{"--clock", "host", "--cache", "warm"};

std::set<std::string> methods_in(const std::string& database) {
  std::set<std::string> methods;
  for (const Record& row : exported(database)) methods.insert(row.at("clock") + " " + row.at("cache"));
  return methods;
}

}  // namespace

TEST_CASE("a new database is timed on the device's clock with cold weights, and says so") {
  const ScriptedTuning tuning(4, kByClock);
  const Json result = parse_json(tuning.run({"--json"}).out);
  CHECK((result["clock"] == "device" && result["cache"] == "cold"));
  CHECK(methods_in(tuning.database()) == std::set<std::string>{"device cold"});
  CHECK(tuning.choices() == std::vector{3});
  CHECK_THAT(output_of({"generate", "--model", tuning / "model.json", "--out", "/dev/stdout"}),
             mentions("Timed on the device's clock with cold weights"));
  CHECK_THAT(tuning.run({"--clock", "wall"}).err, mentions("--clock: unknown clock 'wall'"));
}

TEST_CASE("a database goes on as it was begun, unless it is told otherwise, and then the two are not pooled") {
  const ScriptedTuning tuning(4, kByClock);
  CHECK(tuning.run({"--clock", "host", "--cache", "warm", "--max-measurements", "2"}).status == 0);
  CHECK_THAT(tuning.run().err, mentions("goes on as it was timed"));
  CHECK(methods_in(tuning.database()) == std::set<std::string>{"host warm"});
  CHECK(tuning.choices() == std::vector{0});

  CHECK_THAT(tuning.run({"--clock", "device"}).err, mentions("will not be pooled"));
  CHECK(methods_in(tuning.database()) == std::set<std::string>{"host warm", "device warm"});
  write_file(tuning / "export.csv", output_of({"export", "--db", tuning.database()}));
  output_of({"import", tuning / "export.csv", "--db", tuning / "imported.db"});
  output_of({"merge", tuning.database(), "--db", tuning / "merged.db"});
  for (const char* name : {"timings.db", "imported.db", "merged.db"}) {
    const Finished query =
        gemmsmith({"query", "--db", tuning / name, "--shape", "64x64x64", "--dtype", "f16", "--json"});
    CHECK(parse_json(query.out)[0]["time_us"] == 8);
    CHECK_THAT(query.err, mentions("left out: they are from the host's clock with warm weights"));
  }
  CHECK_THAT(tuning.run(kOnHostWarm).out, mentions("nothing new"));
  CHECK(tuning.choices() == std::vector{0});
}

TEST_CASE("a failure counts whichever way the tuning was timed") {
  ScriptedTuning tuning(2, "'wrong_result' if x == 0 else 9");
  CHECK(tuning.run(kOnHostWarm).status == 0);
  tuning.behave("1 + x");
  CHECK(tuning.run({"--clock", "device"}).status == 0);
  CHECK(tuning.choices() == std::vector{1});
}

TEST_CASE("without usable timestamps the host's clock takes the times, and that is said and stored") {
  const ScriptedTuning tuning(4, kByClock);
  write_file(tuning / "no clock", "");
  CHECK_THAT(tuning.run().err, mentions("its timestamps are zero. The host's clock takes the times"));
  CHECK(methods_in(tuning.database()) == std::set<std::string>{"host cold"});
}

TEST_CASE("tunings that were timed by different methods are not compared") {
  const ScriptedTuning on_host(4, kByClock);
  const ScriptedTuning on_device(4, kByClock);
  REQUIRE((on_host.run(kOnHostWarm).status == 0 && on_device.run().status == 0));
  check_refusal({"compare", on_host.database(), on_device.database()}, "tune both with the same --clock and --cache");
}

TEST_CASE("a table's column called cache is a method if it holds words, and else a parameter") {
  Scratch scratch;
  output_of({"import", scratch.add("a.csv", "m,n,k,family,cache,time_us\n8,8,8,own,1,5\n"), "--db", scratch / "a.db"});
  CHECK(exported(scratch / "a.db").at(0).at("config") == "own cache=1");
  output_of(
      {"import", scratch.add("b.csv", "m,n,k,config,Cache,time_us\n8,8,8,own,Cold,5\n"), "--db", scratch / "b.db"});
  CHECK(methods_in(scratch / "b.db") == std::set<std::string>{"host cold"});
  check_refusal(
      {"import", scratch.add("c.csv", "m,n,k,config,cache,time_us\n8,8,8,own,tepid,5\n"), "--db", scratch / "c.db"},
      "line 2: unknown cache state 'tepid'");
}

}  // namespace gemmsmith::testing
