#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "support/files.hpp"
#include "support/json.hpp"
#include "support/statistics.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::string imported(Scratch& scratch, const std::string& name, const std::string& table) {
  output_of({"import", scratch.add(name + ".csv", table), "--db", scratch / name});
  return scratch / name;
}

std::string export_after_merging(Words sources, const std::string& target) {
  sources.insert(sources.begin(), {"merge", "--db", target});
  output_of(sources);
  return output_of({"export", "--db", target});
}

/// The geometric mean of the times that a selector from the database gets in the table.
double chosen_time(Scratch& scratch, const std::string& database, const std::string& table) {
  output_of({"import", table, "--db", scratch / "whole.db"});
  std::map<Words, double> times;
  for (const Record& row : exported(scratch / "whole.db")) {
    times[{row.at("m"), row.at("n"), row.at("k"), row.at("config")}] = std::stod(row.at("time_us"));
  }
  output_of({"fit", "--db", database, "--out", scratch / "model.json"});
  std::vector<double> chosen;
  for (const Json& a :
       parse_json(output_of({"query", "--model", scratch / "model.json", "--shapes", table, "--json"}))) {
    chosen.push_back(times.at({a["m"].dump(), a["n"].dump(), a["k"].dump(), a["config"]}));
  }
  return geometric_mean(chosen);
}

}  // namespace

TEST_CASE("a merge gives the same in any order, in steps, and when it is repeated") {
  Scratch scratch;
  const std::string header = "device,m,n,k,count,label,config,time_us\n";
  Words sources{imported(scratch, "a", header + "X,1,2,3,5,first,fast,1\nX,4,5,6,1,,slow,\n"),
                imported(scratch, "b", header + "Y,7,8,9,1,,other,3\nX,1,2,3,2,second,slow,2\n"),
                imported(scratch, "c", header + "X,4,5,6,1,,fast,4\nX,1,2,3,1,,fast,1.5\n")};
  const std::string merged = export_after_merging(sources, scratch / "all");
  CHECK(exported(scratch / "all").size() == 6);
  CHECK(exported(scratch / "all").front().at("count") == "5");
  CHECK(export_after_merging({sources[1], sources[1], scratch / "all"}, scratch / "all") == merged);
  for (int order = 0; std::ranges::next_permutation(sources).found; ++order) {
    const std::string target = scratch / std::to_string(order);
    export_after_merging({sources[0]}, target);
    CHECK(export_after_merging({sources[1], sources[2]}, target) == merged);
  }
}

TEST_CASE("a merge keeps all that a tuning stored, and adds what a copy has measured since") {
  const ScriptedTuning tuning(8, "'wrong_result' if x == 1 else 1e4 * 4 ** x");
  tuning.run({"--max-measurements", "3"});
  CHECK(export_after_merging({tuning.database()}, tuning / "copy.db") ==
        output_of({"export", "--db", tuning.database()}));
  tuning.run();
  const Json counts = parse_json(output_of({"merge", tuning.database(), "--db", tuning / "copy.db", "--json"}));
  CHECK((counts[0]["measurements"] == 8 && counts[0]["new"] == 5));
  CHECK(output_of({"export", "--db", tuning / "copy.db"}) == output_of({"export", "--db", tuning.database()}));
}

TEST_CASE("a merge with a bad source adds nothing") {
  Scratch scratch;
  const std::string first = imported(scratch, "a", "m,n,k,x\n1,2,3,4\n");
  const std::string second = imported(scratch, "b", "m,n,k,x\n5,6,7,8\n");
  check_refusal({"merge", first, scratch / "a.csv", "--db", scratch / "new"}, "a.csv: is not a gemmsmith database");
  CHECK(!std::filesystem::exists(scratch / "new"));

  const std::string edited = scratch.add("edited", read_file(first));
  SQLite::Database(edited, SQLite::OPEN_READWRITE).exec("UPDATE measurement SET time_us = 9");
  check_refusal({"merge", second, edited, "--db", first},
                "edited: has a run that another database has with other results");
  CHECK(exported(first).size() == 1);
}

TEST_CASE("a part of an export merges with the whole, unless it no longer fits its manifest") {
  const ScriptedTuning tuning(4, "100 * 2 ** x");
  tuning.run();
  const std::string whole = output_of({"export", "--db", tuning.database()});
  const std::string header = whole.substr(0, whole.find('\n'));
  std::string last_row = whole.substr(whole.rfind('\n', whole.size() - 2));
  Scratch scratch;
  CHECK(export_after_merging({imported(scratch, "part", header + last_row)}, tuning.database()) == whole);

  last_row.replace(last_row.find("toy x="), 6, "toy y=").replace(last_row.find("run-"), 4, "new-");
  check_refusal({"merge", imported(scratch, "odd", header + last_row), "--db", tuning.database()},
                "has no value for x");
  CHECK(output_of({"export", "--db", tuning.database()}) == whole);
}

TEST_CASE("four shards and a tuning of their merge choose nearly as well as one tuning with as many measurements",
          "[bulk]") {
  Scratch scratch;
  const std::string table = scratch.add("gpu.csv", tile_table(200));
  output_of({"tune", "--replay", table, "--db", scratch / "one.db", "--max-measurements", "1200"});
  Words shards;
  for (const std::string shard : {"1", "2", "3", "4"}) {
    shards.push_back(scratch / shard);
    output_of({"tune", "--replay", table, "--db", shards.back(), "--max-measurements", "200", "--shard", shard + "/4"});
  }
  export_after_merging(shards, scratch / "four.db");
  output_of({"tune", "--replay", table, "--db", scratch / "four.db", "--max-measurements", "400"});
  CHECK(chosen_time(scratch, scratch / "four.db", table) < 1.02 * chosen_time(scratch, scratch / "one.db", table));
}

TEST_CASE("shards share out the shapes, whether they count from 0 or from 1", "[bulk]") {
  const int first = GENERATE(0, 1);
  std::multiset<std::string> tuned;
  for (int shard = first; shard < first + 3; ++shard) {
    const ScriptedTuning tuning(1, "100", "8,8,8\n64,64,64\n");  // one shard has nothing to do
    CHECK(tuning.run({"--shard", fmt::format("{}/3", shard)}).status == 0);
    for (const Record& row : exported(tuning.database())) tuned.insert(row.at("m"));
  }
  CHECK(tuned == std::multiset<std::string>{"8", "64"});
  for (const char* bad : {"5/4", "1/0", "2", "a/b", "1/2/3"}) check_refusal({"tune", "--shard", bad}, "is not a shard");
}

}  // namespace gemmsmith::testing
