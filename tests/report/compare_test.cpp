#include "report/compare.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

using Slowdown = std::function<double(std::int64_t x, const Problem&)>;

/// Six configurations on 30 shapes, with 3% of noise. x = 0 wins everywhere.
Timings noisy_timings(
    std::uint64_t seed, const Slowdown& slowdown = [](auto, auto&) { return 1; }) {
  std::mt19937_64 random(seed);
  std::lognormal_distribution<double> noise(0, 0.03);
  return timings_from(toy_family(R"({"x": {"values": [0, 1, 2, 3, 4, 5]}})"), random_shapes(30, 1),
                      [&](const Config& config, const Problem& problem) {
                        const std::int64_t x = value_in(config, "x");
                        return std::pow(2, x) * problem.flops() * slowdown(x, problem) * noise(random);
                      });
}

Words changes_between(const Timings& before, const Timings& after, double tolerance = 0.05) {
  Words changes;
  for (const Change& change : compare_timings(before, after, tolerance).changes) {
    changes.push_back(
        fmt::format("{} {} {}", change.is_regression() ? '+' : '-', name_of(change.kind), change.subject));
  }
  return changes;
}

}  // namespace

TEST_CASE("two tunings of one kernel pass, and one that is 20% slower does not", "[bulk]") {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Timings usual = noisy_timings(seed);
    const Timings slower = noisy_timings(seed + 100, [](auto, auto&) { return 1.2; });
    CHECK(changes_between(usual, noisy_timings(seed + 100)).empty());
    CHECK(changes_between(usual, slower).at(0) == "+ family toy");
    CHECK(changes_between(slower, usual).at(0) == "- family toy");
    CHECK(changes_between(usual, slower, 0.5).empty());
  }
}

TEST_CASE("a change to one winner or to one shape is found") {
  const Timings before = noisy_timings(1);
  const Problem odd = before.shapes[4].problem;
  CHECK(changes_between(before, noisy_timings(2, [](auto x, auto&) { return x == 0 ? 1.12 : 1; })).at(0) ==
        "+ config toy x=0");
  CHECK(changes_between(before, noisy_timings(2, [&](auto, auto& p) { return p == odd ? 1.5 : 1; })) ==
        Words{"+ shape " + odd.text()});
  CHECK(changes_between(before, noisy_timings(2, [](auto x, auto&) { return x == 5 ? 2 : 1; })).empty());
}

TEST_CASE("a search that missed the winner is no regression, but a winner that fails is") {
  const Timings before = noisy_timings(1);
  Timings after = noisy_timings(2);
  CHECK(changes_between(before, after.with_configs({1, 2, 3})).empty());
  Attempt& winner = *std::ranges::find(after.attempts, 0U, &Attempt::config);
  winner.status = Status::timeout;
  CHECK(changes_between(before, after) == Words{"+ shape " + after.shapes[winner.shape].problem.text()});
  winner.status = Status::wrong_result;
  CHECK(changes_between(before, after).at(0) == "+ config toy x=0");
}

TEST_CASE("a slow moment of a device that drifted is no regression") {
  const Timings before = noisy_timings(1);
  const Problem unlucky = before.shapes[4].problem;
  Timings after = noisy_timings(2, [&](auto, auto& p) { return p == unlucky ? 1.9 : 1; });
  for (Attempt attempt : std::vector(after.attempts)) {
    attempt.time_us *= 2;
    if (attempt.shape >= 10) after.attempts.push_back(attempt);
  }
  CHECK(changes_between(before, after).empty());
}

TEST_CASE("a baseline that slowed far more points to the machine, and one that slowed alike does not") {
  const auto with_baseline = [](Timings timings) {
    const Family& stock = timings.families["clblast_stock"] = builtin().at("clblast_stock");
    timings.configs.back() = stock.configure({});
    return timings;
  };
  const Timings before = with_baseline(noisy_timings(1));
  CHECK(changes_between(before, with_baseline(noisy_timings(2, [](auto x, auto&) { return x == 5 ? 1.6 : 1.1; })))
            .empty());
  CHECK(changes_between(before, with_baseline(noisy_timings(2, [](auto, auto&) { return 1.1; }))).at(0) ==
        "+ family toy");
}

TEST_CASE("a family that was not tuned again does not hide the noise of one that was") {
  Timings before = noisy_timings(1);
  Timings after = noisy_timings(2);
  before.families["untouched"] = after.families["untouched"] = before.families.at("toy");
  for (std::size_t i = 0; i < before.attempts.size(); ++i) {
    const std::size_t config = before.attempts[i].config;
    if (config < 2) continue;
    before.configs[config].family = after.configs[config].family = "untouched";
    after.attempts[i] = before.attempts[i];
  }
  CHECK(changes_between(before, after).empty());
}

TEST_CASE("a shape that has lost its only working configuration is a regression") {
  Timings before = noisy_timings(1).with_configs({0, 1});
  Timings after = noisy_timings(2).with_configs({0, 2});
  for (Attempt& attempt : before.attempts) {
    attempt.status = attempt.shape + attempt.config == 0 ? Status::timeout : Status::ok;
  }
  for (Attempt& attempt : after.attempts) attempt.status = attempt.shape == 0 ? Status::timeout : Status::ok;
  CHECK(changes_between(before, after) == Words{"+ shape " + before.shapes[0].problem.text()});
}

TEST_CASE("a kernel with a new parameter is compared by its best times") {
  Timings after = noisy_timings(2, [](auto, auto&) { return 1.3; });
  for (Config& config : after.configs) config.text += " y=1";
  CHECK(changes_between(noisy_timings(1), after).size() == 30);
}

TEST_CASE("compare gates on two tunings") {
  const std::string shapes = "8,8,8\n64,64,64\n512,8,8\n";
  const ScriptedTuning first(8, "(100 + 9 * x) * noise(1, 0.02)", shapes, 1);
  const ScriptedTuning second(8, "(100 + 9 * x) * noise(1, 0.02)", shapes, 2);
  const ScriptedTuning slower(8, "(100 + 9 * x) * noise(1.2, 0.02)", shapes, 3);
  for (const ScriptedTuning* tuning : {&first, &second, &slower}) REQUIRE(tuning->run().status == 0);
  CHECK_THAT(output_of({"compare", first.database(), second.database()}), mentions("No change"));
  CHECK_THAT(output_of({"compare", slower.database(), first.database()}), mentions("faster"));
  output_of({"compare", first.database(), slower.database(), "--tolerance", "40%"});
  const Finished caught = gemmsmith({"compare", first.database(), slower.database(), "--json"});
  CHECK(caught.status == 1);
  const Json change = parse_json(caught.out)["comparisons"][0]["changes"][0];
  CHECK((change["subject"] == "toy" && change["verdict"] == "slower"));
  CHECK(change["ratio"].get<double>() == Approx(1.2).margin(0.04));
  check_refusal({"compare", first.database(), second.database(), "--tolerance", "0.5"}, "is not a percentage");
}

TEST_CASE("compare judges two models on the same timings, and refuses to compare nothing") {
  Scratch scratch;
  const std::string database = scratch / "timings.db";
  output_of({"import", scratch.add("gpu.csv", "m,n,k,few,many\n1,8,8,1,2\n99,8,8,3,1\n"), "--db", database});
  output_of({"fit", "--db", database, "--out", scratch / "tree.json"});
  output_of({"fit", "--db", database, "--out", scratch / "one.json", "--max-kernels", "1"});
  output_of({"compare", scratch / "one.json", scratch / "tree.json", "--db", database});
  const Finished worse = gemmsmith({"compare", scratch / "tree.json", scratch / "one.json", "--db", database});
  CHECK(worse.status == 1);
  CHECK_THAT(worse.out, mentions("+100.0%") && mentions("1x8x8: few -> many"));

  check_refusal({"compare", scratch / "tree.json", scratch / "one.json"}, "give --db");
  check_refusal({"compare", database, scratch / "one.json"}, "is not a gemmsmith database");
  output_of({"import", scratch.add("other.csv", "m,n,k,few\n5,5,5,1\n"), "--db", scratch / "other.db"});
  check_refusal({"compare", database, scratch / "other.db"}, "no shape in common");
  output_of({"fit", "--db", scratch / "other.db", "--out", scratch / "other.json"});
  CHECK_THAT(gemmsmith({"compare", scratch / "tree.json", scratch / "other.json", "--db", database}).out,
             mentions("fails") && mentions("few -> no tree"));
}

}  // namespace gemmsmith::testing
