// The search against a made-up device, whose best configurations are known.

#include "tuner/search/search.hpp"

#include <fmt/format.h>

#include <cmath>

#include "heuristics/evaluate.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

using MadeUpDevice = std::function<Outcome(const Config&, const Problem&)>;

/// Returns the number of measurements.
std::size_t run_search(Ledger& ledger, std::size_t budget, const MadeUpDevice& measure) {
  Search search(ledger, 1, 6);
  for (std::size_t done = 0;;) {
    const Batch batch = search.next(static_cast<double>(done) / static_cast<double>(budget));
    if (batch.trials.empty()) return done;
    for (const Trial& trial : batch.trials) {
      for (const std::size_t config : trial.configs) {
        if (ledger.is_ruled_out(config)) continue;
        const Outcome outcome = measure(ledger.config(config), ledger.problem(trial.shape));
        ledger.record({trial.shape, config, outcome.status, outcome.status == Status::ok ? outcome.time_us() : 0});
        if (++done == budget) return done;
      }
    }
  }
}

Family large_family() {
  const std::string values = R"({"values": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]})";
  return toy_family(fmt::format(R"({{"w": {0}, "x": {0}, "y": {0}, "z": {0}}})", values),
                    R"("rules": ["w != 9 || n % 2 == 0"],)");
}

/// 100 at best, with one optimum for few rows and another for many.
double bowl_us(const Config& config, const Problem& problem) {
  const auto miss = [&](const char* name, std::int64_t best) {
    return static_cast<double>(std::abs(value_in(config, name) - best));
  };
  return 100 * std::pow(1.1, miss("w", 3) + miss("x", problem.m <= 16 ? 1 : 8) + miss("y", problem.m <= 16 ? 7 : 2) +
                                 miss("z", 5));
}

Family ten_configs() { return toy_family(R"({"x": {"values": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}})"); }

Outcome far_apart(const Config& config, const Problem& /*problem*/) {
  return {Status::ok, "", {std::exp2(static_cast<double>(value_in(config, "x")))}};
}

}  // namespace

TEST_CASE("the search finds each region's best with a fraction of a percent of the table") {
  const std::vector<Shape> shapes = random_shapes(30, 1);
  Ledger ledger({desktop_gpu()}, {large_family(), builtin().at(std::string(kBaselineFamily))}, shapes);
  run_search(ledger, 2000, [](const Config& config, const Problem& problem) -> Outcome {
    if (config.family == kBaselineFamily) return {Status::ok, "", {1}};  // the fastest, yet never to be chosen
    REQUIRE((value_in(config, "w") != 9 || problem.n % 2 == 0));
    return {Status::ok, "", {bowl_us(config, problem)}};
  });
  const Selector selector = fit_selector(ledger.timings(), {}).value();
  std::vector<double> times;
  times.reserve(shapes.size());
  for (const Shape& shape : shapes) {
    times.push_back(bowl_us(selector.tree.choices[selector.tree.select(shape.problem)].config, shape.problem));
  }
  CHECK(geometric_mean(times) < 105);
  CHECK(selector.evidence.baseline_shapes == shapes.size());
}

TEST_CASE("the budget is used even if the family suits one shape in many") {
  std::vector<Shape> shapes;
  for (std::int64_t i = 0; i < 60; ++i) shapes.push_back({{i == 0 ? 1 : 100 * i, 512, 512}});
  Ledger ledger({desktop_gpu()}, {builtin().at("gemv")}, shapes);
  CHECK(run_search(ledger, 100, [](const Config&, const Problem&) { return Outcome{Status::ok, "", {1}}; }) == 100);
}

TEST_CASE("a rerun measures only what the first one did not") {
  const std::vector<Shape> shapes = random_shapes(5, 1);
  Ledger first({desktop_gpu()}, {ten_configs()}, shapes);
  REQUIRE(run_search(first, 20, far_apart) == 20);
  Ledger second(first.timings(), {ten_configs()}, shapes);
  CHECK(run_search(second, 1000, far_apart) == 30);
  for (std::size_t cell = 0; cell < 50; ++cell) REQUIRE(second.times_measured(cell / 5, cell % 5) == 1);
  Ledger third(second.timings(), {ten_configs()}, shapes);
  CHECK(run_search(third, 1000, far_apart) == 0);
}

TEST_CASE("a configuration that hangs or is wrong is tried once, also on other shapes later") {
  const Status failure = GENERATE(Status::timeout, Status::wrong_result, Status::crashed, Status::build_failed);
  int tries = 0;
  const MadeUpDevice device = [&](const Config& config, const Problem& problem) {
    if (value_in(config, "x") != 0) return far_apart(config, problem);
    ++tries;
    return Outcome{failure};
  };
  Ledger ledger({desktop_gpu()}, {ten_configs()}, random_shapes(5, 1));
  CHECK(run_search(ledger, 1000, device) == 46);
  Ledger later(ledger.timings(), {ten_configs()}, random_shapes(5, 2));
  CHECK(run_search(later, 1000, device) == 45);
  CHECK(tries == 1);
}

TEST_CASE("close finalists are timed again, which undoes a lucky first sample") {
  const std::vector<Shape> shapes{{{1, 64, 64}}, {{512, 64, 64}}};
  bool was_lucky = false;
  Ledger ledger({desktop_gpu()}, {toy_family(R"({"x": {"values": [0, 1]}})")}, shapes);
  run_search(ledger, 1000, [&](const Config& config, const Problem& problem) -> Outcome {
    if (value_in(config, "x") == 0) return {Status::ok, "", {problem.m == 1 ? 100.0 : 200.0}};
    return {Status::ok, "", {problem.m != 1 ? 100.0 : std::exchange(was_lucky, true) ? 112.0 : 95.0}};
  });
  CHECK(ledger.config(ledger.ranking(0).front()).text == "toy x=0");
}

}  // namespace gemmsmith::testing
