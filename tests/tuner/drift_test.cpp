// Devices whose speed changes, and noisy ones.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {

namespace {

/// Where m is 1024, the first configuration takes 100 us, and the first new one after the change 95.
std::string changing_speed(int change_at, double factor) {
  return fmt::format(
      "1 if op == 'compile' else 50 + x if m != 1024 else ({0} if done >= {1} else 1) * ("
      "100 if marked(f'first {{x}}') or not marked('first') and mark('first') and mark(f'first {{x}}') else "
      "95 if marked(f'best {{x}}') or done >= {1} and not marked(f'seen {{x}}') and not marked('best')"
      "  and mark('best') and mark(f'best {{x}}') else mark(f'seen {{x}}') and 104 + x)",
      factor, change_at);
}

void check_the_best_wins(const ScriptedTuning& tuning, double factor, const Words& options = {}) {
  const Finished run = tuning.run(options);
  CHECK_THAT(run.err, mentions("warning: the device's speed drifts") && mentions(fmt::format("{:.2f} times", factor)));
  CHECK_THAT(run.out, mentions("The device's speed drifted"));
  CHECK(std::filesystem::exists(tuning / fmt::format("best {}", tuning.choices().at(0))));
}

double best_us(const ScriptedTuning& tuning) {
  const Words query{"query", "--db", tuning.database(), "--shape", "64x64x64", "--dtype", "f16", "--json"};
  return parse_json(output_of(query))[0]["time_us"];
}

}  // namespace

TEST_CASE("a configuration that is 5% better wins although the device's speed changed before its turn") {
  const int change_at = GENERATE(9, 20, 23, 37);
  const double factor = GENERATE(1.3, 1 / 1.3, 3.0);
  CAPTURE(change_at, factor);
  check_the_best_wins(ScriptedTuning(40, changing_speed(change_at, factor), "1024,64,64\n"), factor);
}

TEST_CASE("it also wins if another shape keeps its speed, or if the budget ends soon after the change") {
  const int change_at = GENERATE(14, 20);
  check_the_best_wins(ScriptedTuning(30, changing_speed(change_at, 1.3), "1024,64,64\n8,8,8\n"), 1.3);
  check_the_best_wins(ScriptedTuning(40, changing_speed(change_at, 1.3), "1024,64,64\n"), 1.3,
                      {"--max-measurements", std::to_string(change_at + 4)});
}

TEST_CASE("an anchor or a reference that starts to fail is recorded as such, and no other is blamed") {
  const auto [factor, failure] = GENERATE(table<double, std::string>({{1, "'wrong_result'"}, {1.3, "crash()"}}));
  const ScriptedTuning tuning(
      30, fmt::format("1 if op == 'compile' else ({0} if done > 20 else 50 * ({1} if done > 5 else 1))"
                      " if marked(f'leader {{x}}') or done == 0 and mark(f'leader {{x}}')"
                      " else (100 + 20 * x) * ({1} if done > 5 else 1)",
                      failure, factor));
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == std::map<std::string, int>{{"ok", 30}, {factor == 1 ? "wrong_result" : "crashed", 1}});
}

TEST_CASE("each shape is corrected by its own drift, and the samples stay as they were measured") {
  const ScriptedTuning tuning(30, "(100 + 20 * x) * (1.5 if m == 1024 and done >= 12 else 1)", "8,8,8\n1024,64,64\n");
  const Json result = parse_json(tuning.run({"--json"}).out);
  CHECK(result["drift"]["slowdown"] == Json{1.0, 1.5});
  int corrected = 0;
  for (const Record& row : exported(tuning.database())) {
    if (row.at("slowdown").empty()) continue;
    ++corrected;
    const double steady_us = 100 + 20 * std::stod(row.at("config").substr(std::string("toy x=").size()));
    CHECK(std::stod(row.at("time_us")) == Approx(steady_us));
    CHECK(parse_json(row.at("samples_us"))[0].get<double>() == Approx(steady_us * (row.at("m") == "8" ? 1 : 1.5)));
  }
  CHECK(result["drift"]["corrected"] == corrected);

  write_file(tuning / "export.csv", gemmsmith({"export", "--db", tuning.database()}).out);
  CHECK(gemmsmith({"import", tuning / "export.csv", "--db", tuning / "copy.db"}).status == 0);
  CHECK(exported(tuning / "copy.db").back().at("slowdown") == exported(tuning.database()).back().at("slowdown"));
}

TEST_CASE("a tuning that continues on a slower day is corrected from its first measurement") {
  ScriptedTuning tuning(10, "100 + 20 * x");
  CHECK(tuning.run({"--max-measurements", "4"}).status == 0);
  tuning.behave("140 + 28 * x");
  const Json result = parse_json(tuning.run({"--json"}).out);
  CHECK(result["drift"]["corrected"] == result["statuses"]["ok"]);
  CHECK(result["drift"]["slowdown"][0].get<double>() == Approx(1.4));
}

TEST_CASE("a hiccup of the reference alone neither makes a winner nor hides one") {
  // The device slows down early. Later one new configuration is timed just as its reference is far off.
  const auto [own_us, hiccup] = GENERATE(table<int, double>({{150, 4}, {80, 0.25}}));
  const ScriptedTuning tuning(
      40, fmt::format(
              "1 if op == 'compile' else (1.3 if done > 5 else 1) * ("
              "100 * ({1} if op == 'reference' and marked('chosen') and not marked('over') and mark('over') else 1)"
              " if marked(f'first {{x}}') or done == 0 and mark(f'first {{x}}') else"
              " {0} if marked(f'chosen {{x}}') or done > 25 and op == 'measure' and m == 64 and not marked('chosen')"
              "  and not marked(f'seen {{x}}') and mark('chosen') and mark(f'chosen {{x}}')"
              " else mark(f'seen {{x}}') and 200 + x)",
              own_us, hiccup));
  CHECK(tuning.run().status == 0);
  REQUIRE(std::filesystem::exists(tuning / "over"));
  CHECK(best_us(tuning) == Approx(std::min(own_us, 100)));
}

TEST_CASE("a lasting change of speed costs two more tries in all, and nothing is stored for them") {
  ScriptedTuning tuning(20, "100 + 20 * x");
  CHECK(tuning.run({"--max-measurements", "4"}).status == 0);
  tuning.behave("(100 + 20 * x) / 10");
  const Json result = parse_json(tuning.run({"--json"}).out);
  CHECK(tuning.began("reference") <= result["measurements"].get<std::size_t>() + 2);
  CHECK(best_us(tuning) == Approx(100));
}

TEST_CASE("nothing is timed while a worker that compiles is opening the device") {
  const ScriptedTuning tuning(12, "5000 if any(FOLDER.glob('opening *')) else 100 + 20 * x");
  write_file(tuning / "slow to open", "");
  Words command = tuning.command();
  *(std::ranges::find(command, "--jobs") + 1) = "4";
  CHECK(run_program(command).status == 0);
  const std::vector<Record> rows = exported(tuning.database());
  CHECK(rows.size() >= 12);
  for (const Record& row : rows) CHECK(std::stod(row.at("time_us")) < 5000);
}

TEST_CASE("a hiccup is no drift") {
  const ScriptedTuning tuning(40, "(100 + 20 * x) * (2 if done in (8, 9, 18) else 1)");
  CHECK(parse_json(tuning.run({"--json"}).out)["drift"].is_null());
  CHECK(tuning.began("reference") == 0);
}

TEST_CASE("five tunings with 3% of noise are equally good, and each database always gives the same header") {
  const ScriptedTuning tuning(30, "(100 + 2 * abs(x - (5 if m < 100 else 20))) * noise(1, 0.03)",
                              "1,512,512\n8,512,512\n32,512,512\n256,512,512\n1024,512,512\n4096,512,512\n",
                              GENERATE(range(1, 6)));
  CHECK(tuning.run().status == 0);
  const std::vector<int> choices = tuning.choices();
  for (std::size_t shape = 0; shape < choices.size(); ++shape) {
    CHECK(std::abs(choices[shape] - (shape < 3 ? 5 : 20)) <= 2);
  }
  const auto header = [&] {
    gemmsmith({"fit", "--db", tuning.database(), "--out", tuning / "model.json"});
    return gemmsmith({"generate", "--model", tuning / "model.json", "--out", "/dev/stdout"}).out;
  };
  const std::string first = header();
  CHECK_THAT(first, mentions("toy x="));
  CHECK(header() == first);
}

TEST_CASE("a cooldown rests before each measurement, within the budget") {
  const ScriptedTuning tuning(10, "100 * 1.2 ** x");
  CHECK_THAT(tuning.run({"--cooldown", "1h", "--budget", "1s"}).err, mentions("the budget ended first"));
  CHECK(tuning.began("measure") == 0);
  const Json rested = parse_json(tuning.run({"--cooldown", "50ms", "--json"}).out);
  CHECK(rested["statuses"]["ok"] == 10);
  CHECK(rested["seconds"] >= 0.5);  // a least time, which no busy machine can spoil
}

}  // namespace gemmsmith::testing
