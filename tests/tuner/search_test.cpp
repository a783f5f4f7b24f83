// The search against a made-up device, whose best configurations are known.

#include "tuner/search/search.hpp"

#include <fmt/format.h>

#include <cmath>

#include "heuristics/fit/fit_model.hpp"
#include "support/statistics.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/peer_search.hpp"
#include "tuner/search/shapes.hpp"

namespace gemmsmith::testing {
namespace {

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

Outcome far_apart(const Config& config, const Problem& /*problem*/) {
  return {Status::ok, "", {1e4 * std::pow(4, value_in(config, "x"))}};
}

}  // namespace

TEST_CASE("a sweep times the given configuration, the baseline and enough others on every shape") {
  const Family family = large_family();
  const Family& stock = builtin().at("clblast_stock");
  SearchState state({desktop_gpu()}, {family, stock}, {{{1, 8, 8}}, {{64, 9, 8}}, {{64, 64, 64}}});
  const Config given = family.configure({1, 2, 3, 4});
  PeerSearch sweep(state, {40, {given}}, 1, 6);
  for (Batch batch; !(batch = sweep.next()).trials.empty();) {
    for (const auto& [shape, configs, variant, runs_if_it_spills] : batch.trials) {
      const std::size_t comparison = configs.size() > 1 ? state.new_comparison() : 0;
      for (const std::size_t index : configs) {
        const Config& config = state.config(index);
        const bool fails = config.family == family.name && value_in(config, "z") == 0;
        const double time_us = config.family == family.name ? bowl_us(config, state.problem(shape)) : 500;
        state.record(
            attempt_from({fails ? Status::launch_failed : Status::ok, "", {time_us}}, shape, index, comparison));
      }
    }
  }
  for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
    CHECK(state.ranking(shape).size() >= 40);
    CHECK(state.ranked_us(state.add(given), shape).has_value());
    CHECK(state.ranked_us(state.add(stock.configure({})), shape) == 500);
  }
  CHECK(state.config_count() < 60);
}

TEST_CASE("a configuration that is meant for only two of the shapes, and far ahead there, reaches the selector",
          "[slow]") {
  std::vector<Shape> shapes{{{512, 14336, 4096}}, {{512, 4096, 14336}}};
  for (const std::int64_t m : {1, 16}) {
    for (std::int64_t n = 256; n <= 32768; n *= 2) shapes.push_back({{m, n, 4096}});
  }
  const std::string values = R"({"values": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]})";
  const Family family =
      toy_family(fmt::format(R"({{"large": {{"values": [0, 1]}}, "x": {0}, "y": {0}, "z": {0}}})", values),
                 R"("hints": ["!large || m >= 64"],)");
  SearchState state({desktop_gpu()}, {family}, shapes);
  run_search(state, 1500, [](const Config& config, const Problem& problem) {
    const double by_tile = (value_in(config, "large") == 1) == (problem.m >= 64) ? 100 : 280;
    return Outcome{Status::ok, "", {by_tile + static_cast<double>(value_in(config, "x") + value_in(config, "y"))}};
  });
  const Tree tree = fit_selector(state.timings(), {}).value().tree;
  for (const Shape& shape : shapes) {
    CHECK(value_in(tree.choices[tree.select(shape.problem)].config, "large") == (shape.problem.m >= 64 ? 1 : 0));
  }
}

TEST_CASE("a starting point that wins on one shape alone is found there, however badly it does on the probes") {
  const std::vector<Shape> shapes = random_shapes(24, 1);
  const Problem& fitting = shapes[representative_order(shapes).back()].problem;
  const std::string values = R"({"values": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]})";
  const Family family = toy_family(fmt::format(R"({{"x": {0}, "y": {0}, "z": {0}}})", values),
                                   R"("starts": [{"parameters": {}}, {"parameters": {"x": 9, "y": 9, "z": 9}}],)");
  SearchState state({desktop_gpu()}, {family}, shapes);
  run_search(state, 1000, [&](const Config& config, const Problem& problem) {
    const std::int64_t sum = value_in(config, "x") + value_in(config, "y") + value_in(config, "z");
    return Outcome{Status::ok, "", {sum == 27 && problem == fitting ? 70 : 100 + 4 * static_cast<double>(sum)}};
  });
  CHECK(state.best_us(representative_order(shapes).back()) == 70);
}

TEST_CASE("the search does not ask twice for a cell whose result is still on its way") {
  SearchState state({desktop_gpu()}, {large_family()}, random_shapes(10, 1));
  Search search(state, {});
  std::set<std::pair<std::size_t, std::size_t>> asked;
  for (Trials earlier; asked.size() < 600;) {
    const Trials trials = search.next(static_cast<double>(asked.size()) / 1200).trials;
    REQUIRE_FALSE(trials.empty());
    for (const Trial& trial : trials) {
      CHECK(!state.is_expected(trial.configs.at(0), trial.shape));
      CHECK((trial.configs.size() > 1 || asked.emplace(trial.configs.at(0), trial.shape).second));
      for (const std::size_t config : trial.configs) state.expect(config, trial.shape);
    }
    for (const auto& [shape, configs, variant, runs_if_it_spills] : std::exchange(earlier, trials)) {
      const std::size_t comparison = configs.size() > 1 ? state.new_comparison() : 0;
      for (const std::size_t config : configs) {
        const double time_us = bowl_us(state.config(config), state.problem(shape));
        state.record(attempt_from({Status::ok, "", {time_us}}, shape, config, comparison));
      }
    }
  }
}

TEST_CASE("the search finds each region's best with a fraction of a percent of the table", "[bulk]") {
  const std::vector<Shape> shapes = random_shapes(30, 1);
  SearchState state({desktop_gpu()}, {large_family()}, shapes);
  run_search(state, 2000, [](const Config& config, const Problem& problem) -> Outcome {
    REQUIRE((value_in(config, "w") != 9 || problem.n % 2 == 0));
    return {Status::ok, "", {bowl_us(config, problem)}};
  });
  const TunedTree selector = fit_selector(state.timings(), {}).value();
  std::vector<double> times;
  times.reserve(shapes.size());
  for (const Shape& shape : shapes) {
    times.push_back(bowl_us(selector.tree.choices[selector.tree.select(shape.problem)].config, shape.problem));
  }
  CHECK(geometric_mean(times) < 105);
}

TEST_CASE("the search learns which of a long list of names are fast", "[bulk]") {
  // Drawing 600 of these 10,000 at random would find the best one time in sixteen.
  std::vector<Config> names;
  for (int i = 0; i < 10'000; ++i) {
    names.push_back({"listed", {}, fmt::format("MT{}x{}_GSU{}_WG{}", i / 1000, i / 100 % 10, i / 10 % 10, i % 10)});
  }
  Family family;
  family.name = "listed";
  family.dtypes = {DataType::f32};
  SearchState state({desktop_gpu()}, {family}, {{{64, 64, 64}}});
  state.limit_to({names, [](std::size_t, const Problem&) { return true; }});
  run_search(state, 600, [](const Config& config, const Problem&) -> Outcome {
    const std::string& name = config.text;
    return {Status::ok,
            "",
            {std::pow(1.1, std::abs(name[2] - '3') + std::abs(name[4] - '8') + std::abs(name[9] - '1') +
                               std::abs(name[13] - '6'))}};
  });
  CHECK(state.config(state.ranking(0).front()).text == "MT3x8_GSU1_WG6");
}

TEST_CASE("a tenth of a small table gives a good selector, from cells that exist and each asked for once", "[bulk]") {
  const Family family = toy_family(R"({"x": {"values": [0, 1, 2, 3, 4, 5]}, "y": {"values": [0, 1, 2, 3, 4]}})");
  const auto time_us = [](const Config& config, const Problem& p) {
    const std::int64_t best_x = p.m <= 32 ? 0 : p.n <= 64 ? 2 : 5;
    return std::pow(1.1, std::abs(value_in(config, "x") - best_x) + std::abs(value_in(config, "y") - 3));
  };
  const auto exists = [](std::size_t config, const Problem& p) { return (config + to_size(p.k)) % 10 != 0; };
  const Timings table = timings_from(family, random_shapes(300, 1), time_us);
  SearchState state({desktop_gpu()}, {family}, table.shapes);
  state.limit_to({table.configs, exists});
  std::set<std::pair<std::string, Problem>> asked;
  run_search(state, table.attempts.size() / 10, [&](const Config& config, const Problem& problem) -> Outcome {
    REQUIRE(exists(to_size(value_in(config, "x") + 6 * value_in(config, "y")), problem));
    REQUIRE(asked.emplace(config.text, problem).second);
    return {Status::ok, "", {time_us(config, problem)}};
  });
  const Tree tree = fit_selector(state.timings(), {})->tree;
  std::vector<double> times;
  for (const Shape& shape : random_shapes(500, 2)) {
    times.push_back(time_us(tree.choices[tree.select(shape.problem)].config, shape.problem));
  }
  CHECK(geometric_mean(times) < 1.03);  // the best single configuration has 1.2
}

TEST_CASE("shapes nearby are new, no larger than the largest, and the same in any order") {
  std::vector<Shape> own = random_shapes(GENERATE(1U, 30U), 1);
  const std::vector<Shape> nearby = shapes_nearby(own, 12 * own.size());
  CHECK(nearby.size() == 12 * own.size());
  std::set<Problem> seen;
  for (const Shape& shape : own) seen.insert(shape.problem);
  const double most_flops = std::ranges::max(seen, {}, &Problem::flops).flops();
  for (const auto& [problem, count, label, lengths] : nearby) {
    REQUIRE((seen.insert(problem).second && count == 0 && problem.flops() <= most_flops));
  }
  std::ranges::reverse(own);
  CHECK(std::ranges::equal(shapes_nearby(own, nearby.size()), nearby, {}, &Shape::problem, &Shape::problem));
  CHECK(shapes_nearby({{{1, 1, 1}}}, 12).empty());
  // On the way from a large size to a small one, rounding must not reach zero.
  for (const Shape& shape : shapes_nearby({{{64, 64, 32}}, {{64, 64, 8192}}}, 300)) REQUIRE(shape.problem.k >= 8);
}

TEST_CASE("weights that the user runs on one row are also tried on a few") {
  const auto is_small_batch = [](const Shape& shape) {
    return shape.problem.n > 10'000 && shape.problem.m > 2 && shape.problem.m <= 16;
  };
  const std::vector<Shape> own{{{1, 50'000, 512}}, {{1, 512, 512}}, {{1, 2048, 512}}, {{4096, 4096, 4096}}};
  CHECK(std::ranges::count_if(shapes_nearby(own, 1000), is_small_batch) >= 10);
}

TEST_CASE("budget that is left finds the threshold between the user's shapes") {
  const auto choice_at_40_rows = [](std::size_t nearby) {
    const std::vector<Shape> shapes{{{16, 512, 512}}, {{1024, 512, 512}}};
    SearchState state({desktop_gpu()}, {toy_family(R"({"x": {"values": [0, 1]}})")}, shapes,
                      shapes_nearby(shapes, nearby));
    run_search(state, 1000, [](const Config& config, const Problem& problem) -> Outcome {
      return {Status::ok, "", {(value_in(config, "x") == 0) == (problem.m <= 24) ? 100.0 : 200.0}};
    });
    const TunedTree selector = fit_selector(state.timings(), {}).value();
    CHECK((selector.evidence.shapes == 2 && selector.evidence.nearby_shapes == nearby));
    return selector.tree.choices[selector.tree.select({40, 512, 512})].config.text;
  };
  CHECK(choice_at_40_rows(0) == "toy x=0");
  CHECK(choice_at_40_rows(40) == "toy x=1");
}

TEST_CASE("the budget is used even if the family suits one shape in many") {
  std::vector<Shape> shapes;
  for (std::int64_t i = 0; i < 60; ++i) shapes.push_back({{i == 0 ? 1 : 100 * i, 512, 512}});
  SearchState state({desktop_gpu()}, {builtin().at("gemv")}, shapes);
  CHECK(run_search(state, 100, [](const Config&, const Problem&) { return Outcome{Status::ok, "", {1}}; }) == 100);
}

TEST_CASE("a rerun measures only what the first one did not") {
  const std::vector<Shape> shapes = random_shapes(5, 1);
  SearchState first({desktop_gpu()}, {numbered_family(10)}, shapes);
  REQUIRE(run_search(first, 20, far_apart) == 20);
  SearchState second(first.timings(), {numbered_family(10)}, shapes);
  CHECK(run_search(second, 1000, far_apart) == 30);
  std::set<std::pair<std::size_t, std::size_t>> cells;
  for (const Attempt& attempt : second.timings().attempts) REQUIRE(cells.emplace(attempt.config, attempt.shape).second);
  CHECK(cells.size() == 50);
  SearchState third(second.timings(), {numbered_family(10)}, shapes);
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
  SearchState state({desktop_gpu()}, {numbered_family(10)}, random_shapes(5, 1));
  CHECK(run_search(state, 1000, device) == 46);
  SearchState later(state.timings(), {numbered_family(10)}, random_shapes(5, 2));
  CHECK(run_search(later, 1000, device) == 45);
  CHECK(tries == 1);
}

TEST_CASE("close finalists are timed again, which undoes a lucky first sample") {
  const std::vector<Shape> shapes{{{1, 64, 64}}, {{512, 64, 64}}};
  bool was_lucky = false;
  SearchState state({desktop_gpu()}, {toy_family(R"({"x": {"values": [0, 1]}})")}, shapes);
  run_search(state, 1000, [&](const Config& config, const Problem& problem) -> Outcome {
    if (value_in(config, "x") == 0) return {Status::ok, "", {problem.m == 1 ? 100.0 : 200.0}};
    return {Status::ok, "", {problem.m != 1 ? 100.0 : std::exchange(was_lucky, true) ? 112.0 : 95.0}};
  });
  CHECK(state.config(state.ranking(0).front()).text == "toy x=0");
}

}  // namespace gemmsmith::testing
