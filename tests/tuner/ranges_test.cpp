// Ranges of lengths, from a shapes file through the search and the fit to the report.

#include <cmath>
#include <nlohmann/json.hpp>

#include "heuristics/fit/fit_model.hpp"
#include "kernels/manifest.hpp"
#include "report/curves.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/lengths.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::testing {
namespace {

std::vector<Shape> rows_in(const std::string& text) { return workload_in(text).shapes; }

/// `panel` decides the packing, and `rows` does not.
Family packing_family(const std::string& more_parameters = "") {
  return read_manifest({fmt::format(R"({{"manifest_version": 1, "name": "toy", "dtypes": ["f32"],
      "parameters": {{"panel": {{"values": [1, 2, 3]}}, "rows": {{"values": [1, 2]}} {}}},
      "temporaries": {{"packed": {{"width": "n", "height": "k"}}}},
      "stages": [
        {{"kernel": "pack", "reusable": true, "sources": ["toy.cl"], "defines": {{"PANEL": "panel"}},
          "arguments": ["@B", "packed", "trans_b"], "global": ["n", "k", "b"]}},
        {{"kernel": "toy", "sources": ["toy.cl"], "arguments": ["@C", "packed", "trans_a"], "global": ["n", "m", "b"]}}]}})",
                                    more_parameters),
                        {{"toy.cl", "// empty"}}});
}

/// Panel 1 wins with few rows and panel 3 with many, while panel 2 is a tenth behind on all.
double panel_us(const Config& config, const Problem& problem) {
  const bool is_few = problem.m <= 8;
  const std::int64_t panel = value_in(config, "panel");
  const double by_panel = panel == 2 ? 110 : (panel == 1) == is_few ? 100 : 200;
  return by_panel * ((value_in(config, "rows") == 1) == is_few ? 1 : 1.5);
}

SearchState state_for(const Family& family, const std::vector<Shape>& ranges, std::size_t between) {
  const std::vector<Shape> shapes = with_ranges_sampled(ranges);
  return {{desktop_gpu()}, {family}, shapes, lengths_between(ranges, shapes, between)};
}

}  // namespace

TEST_CASE("a size in a shapes file may be a range") {
  const std::vector<Shape> rows = rows_in("M;N;K;count\n1..256;384;384;6\n 3 .. 20 ;3..20;32;1\n7..7;1;1;1\n");
  const std::string printed = shapes_csv(rows);
  CHECK_THAT(printed, mentions("\n1..256,384,384,1,6,f32,0,0,1,\n3..20,3..20,32,1,1,f32,0,0,1,\n7,1,1,1,1,"));
  CHECK(shapes_csv(rows_in(printed)) == printed);
  CHECK(range_of(rows[1]).sampled_lengths() == std::vector<std::int64_t>{3, 4, 6, 8, 12, 16, 20});
  CHECK(range_of(rows[1]).at(5) == Problem{5, 5, 32});
  CHECK(with_ranges_sampled(rows).size() == 16 + 7 + 1);
  CHECK(merge_repeats(rows_in("1..9,2,2\n9,2,2\n2..9,2,2\n1..9,2,2\n")).size() == 3);
  CHECK_THAT(shapes_csv(rows_in("1..8,4..64,5\n")),
             mentions("\n1..8,4,5,1,1,f32,0,0,1,\n1..8,16,5,1,1,f32,0,0,1,\n1..8,64,5,"));

  for (const char* range : {"9..1", "0..4", "1..", "..4", "1...4", "1..2..3", "1..1.000", "1..9999999999"}) {
    CHECK_THROWS_WITH(rows_in(fmt::format("m,n,k\n4,{},4\n", range)),
                      mentions(fmt::format("line 2: n: '{}' is no range", range)));
  }
}

TEST_CASE("the search finds where the winner changes, with few lengths") {
  const std::vector<Shape> ranges = rows_in("1..256,64,64\n");
  SearchState state = state_for(numbered_family(3), ranges, 240);
  REQUIRE(state.shape_count() == 256);
  const auto time_of = [](const Config& config, const Problem& problem) {
    return Outcome{Status::ok, "", {value_in(config, "x") == (problem.m <= 150 ? 0 : 1) ? 100.0 : 120.0}};
  };
  run_search(state, 130, time_of, 1, ranges);
  std::set<std::int64_t> timed;
  for (const Attempt& attempt : state.timings().attempts) timed.insert(state.problem(attempt.shape).m);
  CHECK(timed.size() < 60);
  CHECK((timed.contains(150) && timed.contains(151)));
}

TEST_CASE("a limit on packings holds on every shape with a constant B, and the fit says what it costs") {
  const std::vector<Shape> ranges = rows_in("m,n,k,rhs_constant\n1..64,64,64,1\n1..64,256,32,1\n1..64,64,64,0\n");
  Timings timings = timings_from(packing_family(), with_ranges_sampled(ranges), panel_us);
  const auto panels_of = [](const TunedTree& selector, bool is_constant) {
    std::set<std::int64_t> panels;
    for (Shape shape : random_shapes(300, 1)) {
      shape.problem.rhs_constant = is_constant;
      panels.insert(value_in(selector.tree.choices[selector.tree.select(shape.problem)].config, "panel"));
    }
    return panels;
  };
  const TunedTree free = fit_selector(timings, {}).value();
  CHECK(panels_of(free, true) == std::set<std::int64_t>{1, 3});
  CHECK_FALSE(free.evidence.packing_share);

  timings.ranges = ranges;
  const TunedTree usual = fit_selector(timings, {}).value();
  CHECK(panels_of(usual, true) == std::set<std::int64_t>{2});
  CHECK(panels_of(usual, false) == std::set<std::int64_t>{1, 3});
  CHECK(usual.evidence.packing_share.value() == Approx(1 / 1.1).margin(1e-3));

  const TunedTree two = fit_selector(timings, {.max_packings = 2}).value();
  CHECK(panels_of(two, true) == std::set<std::int64_t>{1, 3});
  CHECK(two.evidence.packing_share.value() == Approx(1));
}

TEST_CASE("with a limit on packings, the search ends among the configurations that can share one") {
  const std::string values = R"({"values": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]})";
  const std::vector<Shape> ranges = rows_in("1..64,64,64\n");
  SearchState state = state_for(packing_family(fmt::format(R"(, "x": {0}, "y": {0})", values)), ranges, 20);
  run_search(
      state, 1000,
      [](const Config& config, const Problem& problem) {
        return Outcome{Status::ok,
                       "",
                       {panel_us(config, problem) * std::pow(1.01, value_in(config, "x") + value_in(config, "y"))}};
      },
      GENERATE(1U, 2U, 3U), ranges);
  std::set<std::int64_t> panels;
  for (const Attempt& attempt : std::span(state.timings().attempts).last(300)) {
    panels.insert(value_in(state.config(attempt.config), "panel"));
  }
  CHECK(panels == std::set<std::int64_t>{2});
}

TEST_CASE("the whole model's time adds each row as often as it is called") {
  const std::vector<Shape> ranges = rows_in("m,n,k,count\n1..4,8,8,10\n1..2,9,9,1\n");
  const auto timed = [](Shape shape, double time_us) {
    return ShapeResult{std::move(shape), 0, {.state = Cell::State::timed, .time_us = time_us}, {}, time_us / 2, {}};
  };
  const std::vector<ShapeResult> results{timed({{1, 8, 8}, 12}, 10), timed({{4, 8, 8}, 10}, 40), timed({{2, 9, 9}}, 7),
                                         timed({{5, 8, 8}, 3}, 1000), timed({{6, 8, 8}, 0}, 99)};
  std::vector<double> totals;
  for (const CurvePoint& total : total_times(curves_of(ranges, results), results)) {
    totals.push_back(std::round(total.time_us));
    CHECK(total.best_us == Approx(total.time_us / 2));
  }
  CHECK(totals == std::vector<double>{3127, 3227, 3327, 3427});
}

TEST_CASE("a tuning stays within its ranges, which reach the fit and the report through a merge") {
  const ScriptedTuning tuning(3, "10 + x", "m,n,k,label\n2..40,64,32,<b>up\n5,5,5,\n");
  Words command = tuning.command();
  *std::next(std::ranges::find(command, "--nearby-shapes")) = "100";
  REQUIRE(run_program(command).status == 0);
  std::set<std::int64_t> lengths;
  for (const Record& row : exported(tuning.database())) {
    const Problem problem{std::stoi(row.at("m")), std::stoi(row.at("n")), std::stoi(row.at("k"))};
    if (problem == Problem{5, 5, 5}) continue;
    CHECK(Range{{40, 64, 32}, {}, 2}.contains(problem));
    lengths.insert(problem.m);
  }
  CHECK(lengths.size() == 39);

  output_of({"merge", tuning.database(), "--db", tuning / "merged.db"});
  const std::vector<std::string> fit{"fit", "--db", tuning / "merged.db", "--out", tuning / "model.json"};
  CHECK_THAT(output_of(fit), mentions("a constant B needs at most 1 packed form, at 100.0%"));
  output_of(
      {"report", "--db", tuning / "merged.db", "--model", tuning / "model.json", "--out", tuning / "report.html"});
  const std::string page = read_file(tuning / "report.html");
  CHECK_THAT(page, mentions("<figcaption>2..40 x 64 x 32<small>&#60;b&#62;up"));
  CHECK_THAT(page, mentions("A from 2 to 40"));
  CHECK_THAT(page, mentions("The whole model"));
}

}  // namespace gemmsmith::testing
