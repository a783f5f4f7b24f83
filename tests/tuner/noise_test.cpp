// Devices whose speed changes, and noisy ones.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "heuristics/fit/fit_tree.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {

namespace {

/// The first configuration that is timed takes 100 us, and the first new one after the change 95.
class ChangingDevice {
 public:
  ChangingDevice(std::size_t change_at, double factor) : change_at_(change_at), factor_(factor) {}

  Outcome operator()(const Config& config, const Problem& problem) {
    const auto x = static_cast<double>(value_in(config, "x"));
    const bool has_changed = done_++ >= change_at_;
    if (problem.m != 1024) return {Status::ok, "", {50 + x}};
    if (has_changed && best.empty() && !usual_us_.contains(config.text)) best = config.text;
    usual_us_.try_emplace(config.text, usual_us_.empty() ? 100 : config.text == best ? 95 : 104 + x);
    return {Status::ok, "", {usual_us_.at(config.text) * (has_changed ? factor_ : 1)}};
  }

  std::string best;

 private:
  std::size_t change_at_, done_ = 0;
  double factor_;
  std::map<std::string, double> usual_us_;
};

std::string fitted_choice(const SearchState& state) {
  const CandidateTable table(state.timings());
  return fit_tree(table, table.timed_shapes(), {}).choice_for(state.problem(0))->choice.config.text;
}

}  // namespace

TEST_CASE("a configuration that is 5% better wins although the device's speed changed before its turn", "[bulk]") {
  const std::size_t change_at = GENERATE(9U, 20U, 23U, 37U);
  const double factor = GENERATE(1.3, 1 / 1.3, 3.0);
  const std::size_t shapes = GENERATE(1U, 2U);
  CAPTURE(change_at, factor, shapes);
  std::vector<Shape> both{{{1024, 64, 64}}, {{8, 8, 8}}};
  both.resize(shapes);
  SearchState state({desktop_gpu()}, {numbered_family(40)}, both);
  ChangingDevice device(change_at, factor);
  run_search(state, 1000, std::ref(device));
  CHECK(state.config(state.ranking(0).front()).text == device.best);
  CHECK(CandidateTable(state.timings()).winner(0)->choice.config.text == device.best);
}

TEST_CASE("it also wins in a space that the budget does not exhaust", "[bulk]") {
  SearchState state({desktop_gpu()}, {numbered_family(2000)}, {{{1024, 64, 64}}});
  ChangingDevice device(GENERATE(40U, 100U, 170U), GENERATE(1.3, 3.0));
  REQUIRE(run_search(state, 300, std::ref(device)) == 300);
  CHECK(fitted_choice(state) == device.best);
}

TEST_CASE("the fastest kernel wins although half of all moments are ten times as slow") {
  const auto wins = [](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    SearchState state({desktop_gpu()}, {numbered_family(8)}, {{{32, 64, 64}}});
    run_search(
        state, 1000,
        [&](const Config& config, const Problem&) {
          const double quiet_us = 80 + 20 * static_cast<double>(value_in(config, "x"));
          Outcome outcome;
          for (bool is_slow = random() % 2 == 0; outcome.samples_us.size() < 3;
               is_slow = is_slow != (random() % 3 == 0)) {
            outcome.samples_us.push_back(quiet_us + (is_slow ? 1000 : 0));
          }
          return outcome;
        },
        seed);
    return fitted_choice(state) == "toy x=0";
  };
  int right = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) right += wins(seed) ? 1 : 0;
  CHECK(right >= 39);
}

TEST_CASE("a close pair is compared until it is clear, and a clear or a tied one no longer") {
  const auto meetings = [](double gap, double noise) {
    std::mt19937_64 random(1);
    SearchState state({desktop_gpu()}, {numbered_family(2)}, {{{64, 64, 64}}});
    run_search(state, 1000, [&](const Config& config, const Problem&) {
      return Outcome{
          Status::ok,
          "",
          {(value_in(config, "x") == 0 ? 100 : 100 + gap) * std::lognormal_distribution(0.0, noise)(random)}};
    });
    return state.table().standing(0, 0).compared_us.size();
  };
  CHECK(meetings(50, 0.001) == 1);
  CHECK(meetings(0, 0.0001) == 2);
  CHECK(meetings(3, 0.03) > 4);
}

TEST_CASE("what is stored and shown was observed, however the device's speed moves") {
  const ScriptedTuning tuning(20, "(100 + 20 * x) * (1 + done // 10 % 3)");
  REQUIRE(tuning.run().status == 0);
  for (const Record& row : exported(tuning.database())) {
    CHECK(row.at("slowdown").empty());
    CHECK(std::stod(row.at("time_us")) == parse_json(row.at("samples_us"))[0].get<double>());
  }
  const Json best =
      parse_json(output_of({"query", "--db", tuning.database(), "--shape", "64x64x64", "--dtype", "f16", "--json"}))[0];
  CHECK((best["config"] == "toy x=0" && best["time_us"] >= 100));
  CHECK(parse_json(output_of({"fit", "--db", tuning.database(), "--out", tuning / "m.json", "--json"}))[0]["verdict"] ==
        "noisy");
}

TEST_CASE("a tuning that continues on a slower day finds the best, and so does its export", "[bulk]") {
  ScriptedTuning tuning(10, "100 + 4 * x");
  CHECK(tuning.run({"--max-measurements", "4"}).status == 0);
  for (const Record& row : exported(tuning.database())) REQUIRE(row.at("config") != "toy x=0");
  tuning.behave("150 + 6 * x");
  CHECK(tuning.run().status == 0);
  CHECK(tuning.choices() == std::vector{0});
  write_file(tuning / "export.csv", output_of({"export", "--db", tuning.database()}));
  output_of({"import", tuning / "export.csv", "--db", tuning / "copy.db"});
  CHECK_THAT(output_of({"query", "--db", tuning / "copy.db", "--shape", "64x64x64", "--dtype", "f16"}),
             mentions("toy x=0"));
}

TEST_CASE("a leader that starts to fail in a comparison is recorded as such, and no other is blamed") {
  const auto [failure, status] =
      GENERATE(table<std::string, std::string>({{"'wrong_result'", "wrong_result"}, {"crash()", "crashed"}}));
  const ScriptedTuning tuning(10, fmt::format("{} if x == 0 and op == 'measure'  and "
                                              "LOG.read_text().count('measure toy x=0') > 1 else 100 + x",
                                              failure));
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == std::map<std::string, int>{{"ok", 10}, {status, 1}});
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

TEST_CASE("five tunings with 3% of noise are equally good, and each database always gives the same header", "[slow]") {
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
  const ScriptedTuning tuning(10, "1e4 * 4 ** x");
  CHECK_THAT(tuning.run({"--cooldown", "1h", "--budget", "1s"}).err, mentions("the budget ended first"));
  CHECK(tuning.began("measure") == 0);
  const Json rested = parse_json(tuning.run({"--cooldown", "50ms", "--json"}).out);
  CHECK(rested["statuses"]["ok"] == 10);
  CHECK(rested["seconds"] >= 0.5);  // a least time, which no busy machine can spoil
}

}  // namespace gemmsmith::testing
