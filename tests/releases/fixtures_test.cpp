// What a release stored or accepted keeps working. tests/fixtures has the files of each.

#include <SQLiteCpp/SQLiteCpp.h>

#include <nlohmann/json.hpp>
#include <set>

#include "kernels/catalog.hpp"
#include "support/csv.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::string each_version() { return GENERATE("0.1", "0.2", "0.3"); }

/// A copy, since a command may migrate the files.
struct Release : Scratch {
  explicit Release(const std::filesystem::path& version = "0.1") {
    std::filesystem::copy(GEMMSMITH_SOURCE_DIR "/tests/fixtures" / version, *this / "",
                          std::filesystem::copy_options::recursive);
  }

  /// Has the scripted worker answer as the device that the release tuned.
  void use_made_up_device() {
    add("device.json", records_of(read_file(*this / "export.csv")).front().at("device_description"));
    add("behaviour", "100");
    add("log", "");
  }
};

/// Later releases may add columns.
void check_starts_with(const std::vector<Record>& rows, const std::vector<Record>& expected) {
  REQUIRE(rows.size() >= expected.size());
  REQUIRE(expected.size() > 20);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (const auto& [column, value] : expected[i]) CHECK(rows[i].at(column) == value);
  }
}

}  // namespace

TEST_CASE("a release's database opens whole and fits, as does its export") {
  const Release release(each_version());
  const std::vector<Record> expected = records_of(read_file(release / "export.csv"));
  output_of({"import", release / "export.csv", "--db", release / "imported.db"});
  output_of({"merge", release / "timings.db", "--db", release / "merged.db"});
  for (const char* name : {"timings.db", "merged.db"}) check_starts_with(exported(release / name, true), expected);
  CHECK(exported(release / "imported.db", true).size() == expected.size());
  for (const char* name : {"timings.db", "imported.db"}) {
    CHECK(parse_json(output_of({"fit", "--db", release / name, "--out", release / "new.json", "--json"})).size() == 2);
  }
}

TEST_CASE("a release's times are host and warm, and its database goes on in that way") {
  Release release;
  release.use_made_up_device();
  const Finished tuning = gemmsmith({"tune", "--shapes", release.add("one.csv", "9,9,9\n"), "--db",
                                     release / "timings.db", "--family-dir", release / "families", "--family", "strips",
                                     "--max-measurements", "2", "--worker-command", scripted_worker(release / "", 1)});
  CHECK_THAT(tuning.err, mentions("timings.db: migrated from schema version 1 to "));
  const std::vector<Record> rows = exported(release / "timings.db", true);
  CHECK(rows.back().at("m") == "9");
  for (const Record& row : rows) CHECK((row.at("clock") == "host" && row.at("cache") == "warm"));
}

TEST_CASE("corrections for drift that ran away are warned of, and no impossible time is shown") {
  const Release release;
  const auto best = [&] {
    return gemmsmith({"query", "--db", release / "timings.db", "--shapes", release / "shapes.csv", "--json"}).out;
  };
  const auto gain = [&] {
    const Finished fit = gemmsmith({"fit", "--db", release / "timings.db", "--out", release / "new.json", "--json"});
    return std::pair(parse_json(fit.out)[0]["baseline"]["speedup"].get<double>(), fit.err);
  };
  const std::string observed = best();
  const double true_gain = gain().first;
  SQLite::Database(release / "timings.db", SQLite::OPEN_READWRITE)
      .exec(
          "UPDATE measurement SET time_us = time_us / 128, slowdown = slowdown * 128 WHERE sequence % 2 AND slowdown");
  CHECK_THAT(observed, mentions("time_us"));
  CHECK(best() == observed);
  CHECK(gain().first == true_gain);
  CHECK_THAT(gain().second, mentions("release 0.1 corrected") && mentions("by factors of up to 1"));
}

TEST_CASE("a release's cost formulas choose as they did") {
  const Release release("0.3");
  const Json expected = parse_json(read_file(release / "formulas.query.json"));
  const Json answers = parse_json(
      output_of({"query", "--model", release / "formulas.json", "--shapes", release / "formulas.csv", "--json"}));
  for (const Json& difference : Json::diff(expected, answers)) CHECK(difference["op"] == "add");
}

TEST_CASE("a release's model answers as it did, in query and in a header") {
  const std::string version = each_version();
  Release release(version);
  const Json expected = parse_json(read_file(release / "query.json"));
  const Json answers =
      parse_json(output_of({"query", "--model", release / "model.json", "--shapes", release / "shapes.csv", "--json"}));
  for (const Json& difference : Json::diff(expected, answers)) CHECK(difference["op"] == "add");

  output_of({"generate", "--model", release / "model.json", "--out", release / "selector.hpp"});
  const std::string program = fmt::format("constexpr int kRows = {};", version == "0.3" ? 4 : 1) + R"(
    #include <cstdio>
    #include "selector.hpp"
    namespace gs = gemm_selector;
    int main(int, char** argv) {
      const gs::Choice choice = gs::select(gs::find_target(argv[1]), gs::DataType::f32, gs::Problem{1, 2000, 960, 1});
      const bool is_sound = choice.match == gs::Match::device && choice.kernel != gs::KernelType::none &&
                            choice.m0 + choice.ROWS == kRows && gs::fit_work_group(choice, {9, 9, 9}, {1, 1, 1}, 1).x == 1;
      std::fputs(is_sound ? choice.config : "unsound", stdout);
    })";
  CHECK(compile_and_run("g++", release, program, expected[0]["device"]) == expected[0]["config"].get<std::string>());
}

// Headers that were generated then hold such texts, and pass them to the runtime library of today.
TEST_CASE("the built-in families still understand a release's configurations") {
  const Release release(each_version());
  const std::string listed = read_file(release / "configs.txt");
  REQUIRE(split(listed, "\n").size() >= 8);
  for (const std::string_view text : split(listed, "\n")) {
    const Config config = parse_config(text);
    const Family& family = Catalog::builtin().at(config.family);
    CHECK(family.configure(family.values_of(config)).text == text);
  }
}

TEST_CASE("a release's tuning of a user's families continues, and measures no cell again unless their code changed") {
  Release release;
  const std::string edit = GENERATE("", "// A new comment.\n", "#define NEW_CODE\n");
  release.add("families/strips/strips.cl", edit + read_file(release / "families/strips/strips.cl"));
  const std::vector<Record> before = exported(release / "timings.db");
  release.use_made_up_device();
  const auto cell_of = [](const Record& row) {
    return Words{row.at("config"), row.at("dtype"), row.at("m"), row.at("n"), row.at("k")};
  };
  std::set<Words> cells;
  for (const Record& row : before) cells.insert(cell_of(row));

  // The release left three cells of this shape unmeasured.
  output_of({"tune", "--shapes", release.add("one.csv", "256,250,200\n"), "--db", release / "timings.db",
             "--family-dir", release / "families", "--family", "strips", "--nearby-shapes", "0", "--max-measurements",
             "3", "--worker-command", scripted_worker(release / "", 1)});
  const std::vector<Record> after = exported(release / "timings.db");
  REQUIRE(after.size() == before.size() + 3);
  const auto repeated = std::ranges::count_if(std::span(after).subspan(before.size()),
                                              [&](const Record& row) { return cells.contains(cell_of(row)); });
  const Finished fit = gemmsmith({"fit", "--db", release / "timings.db", "--out", release / "new.json", "--json"});
  if (edit.starts_with('#')) {
    CHECK(repeated > 0);
    CHECK_THAT(fit.err, mentions("its kernels have changed since"));
    return;
  }
  CHECK(repeated == 0);
  CHECK_THAT(fit.err, !mentions("left out"));
  std::size_t fitted = 0;
  for (const Json& tree : parse_json(fit.out)) fitted += tree.at("measurements").get<std::size_t>();
  CHECK(fitted == exported(release / "timings.db", true).size());

  release.add("again.csv", output_of({"export", "--db", release / "timings.db"}));
  CHECK(gemmsmith({"import", release / "again.csv", "--db", release / "again.db"}).err.empty());
}

TEST_CASE("the timings of a family whose includes have changed are kept, and count until it is tuned again") {
  Release release;
  release.use_made_up_device();
  const auto warnings_of_fit = [&] {
    return gemmsmith({"fit", "--db", release / "timings.db", "--out", release / "new.json"}).err;
  };
  CHECK_THAT(warnings_of_fit(), !mentions("left out"));
  output_of({"tune", "--shapes", release.add("one.csv", "9,33,40\n"), "--db", release / "timings.db", "--family-dir",
             release / "families", "--family", "packed", "--max-measurements", "1", "--worker-command",
             scripted_worker(release / "", 1)});
  CHECK_THAT(warnings_of_fit(), mentions("of packed in f32") && mentions("its kernels have changed since"));
  CHECK(exported(release / "timings.db", true).size() == records_of(read_file(release / "export.csv")).size() + 1);
}

TEST_CASE("a rule that is added to a release's family holds for its old timings, even if nothing more is measured") {
  Release release;
  release.use_made_up_device();
  Json manifest = parse_json(read_file(release / "families/strips/manifest.json"));
  manifest["rules"].push_back("k % 40 == 0");
  release.add("families/strips/manifest.json", json_text(manifest));
  release.add("families/strips/strips.cl", "// A new comment.\n" + read_file(release / "families/strips/strips.cl"));
  for (int run = 0; run < 2; ++run) {
    gemmsmith({"tune", "--shapes", release.add("one.csv", "7,7,7\n"), "--db", release / "timings.db", "--family-dir",
               release / "families", "--family", "strips", "--nearby-shapes", "0", "--worker-command",
               scripted_worker(release / "", 1)});
  }
  REQUIRE(exported(release / "timings.db", true).size() == records_of(read_file(release / "export.csv")).size());
  CHECK_THAT(
      gemmsmith({"fit", "--db", release / "timings.db", "--family", "strips", "--out", release / "new.json"}).err,
      !mentions("left out"));
  CHECK_THAT(read_file(release / "new.json"), mentions("k % 40 == 0"));
}

TEST_CASE("a release's database merges with a new one of the same code, and all their timings count") {
  Release release;
  release.use_made_up_device();
  output_of({"tune", "--shapes", release.add("one.csv", "8,33,40\n"), "--db", release / "new.db", "--family-dir",
             release / "families", "--family", "strips", "--max-measurements", "4", "--clock", "host", "--cache",
             "warm", "--worker-command", scripted_worker(release / "", 1)});
  CHECK(gemmsmith({"merge", release / "timings.db", "--db", release / "new.db"}).err.empty());
  const Json tree =
      parse_json(output_of({"fit", "--db", release / "new.db", "--out", release / "new.json", "--json"})).at(0);
  CHECK(tree.at("measurements") == 30 + 4);
}

TEST_CASE("a release's families still tune, into its database", "[slow]") {
  Release release(each_version());
  std::vector<Record> before = records_of(read_file(release / "export.csv"));
  // A tuning describes its device anew, and this machine may be the one that the release tuned.
  for (Record& row : before) {
    row.erase("device_description");
    if (row.contains("checked") && row.at("checked") == "none") row.erase("checked");  // it may make these checks
  }

  for (const auto& [family, row] : std::vector<std::pair<std::string, std::string>>{
           {"packed", "8,9,10,f32,0,none"}, {"packed", "8,9,10,qasymm8,0,none"}, {"strips", "8,9,10,f32,1,silu"}}) {
    release.add("new.csv", fmt::format("m,n,k,dtype,bias,activation\n{}\n", row));
    output_of({"tune", "--shapes", release / "new.csv", "--db", release / "timings.db", "--device", cpu_device(),
               "--family-dir", release / "families", "--family", family, "--max-measurements", "1", "--timeout",
               "100s"});
  }
  const std::vector<Record> after = exported(release / "timings.db", true);
  check_starts_with(after, before);
  REQUIRE(after.size() == before.size() + 3);
  for (const Record& row : std::span(after).last(3)) CHECK(row.at("status") == "ok");
}

}  // namespace gemmsmith::testing
