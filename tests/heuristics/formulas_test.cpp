#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "acl/fit_target.hpp"
#include "core/variables.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/fit/least_squares.hpp"
#include "heuristics/fit/shortlist.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/json.hpp"
#include "support/statistics.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

Timings sawtooth_timings(std::size_t shapes = 100) {
  return timings_from(tile_family(), random_shapes(shapes, 1), sawtooth_us);
}

Tree sawtooth_tree(const FitOptions& options) {
  const CandidateTable table(sawtooth_timings());
  return fit_tree(table, table.timed_shapes(), options).tree;
}

/// The geometric mean of the best time over the chosen one, on shapes that it has not seen.
double unseen_share(const Tree& tree) {
  const TimingTable truth(timings_from(tile_family(), random_shapes(500, 2), sawtooth_us));
  std::vector<double> shares;
  for (std::size_t shape = 0; shape < truth.shape_count(); ++shape) {
    const Problem& problem = truth.problem(shape);
    shares.push_back(truth.ranking(shape).front().first /
                     truth.cell(tree.choices[tree.select(problem)].config.text, problem).time_us);
  }
  return geometric_mean(shares);
}

/// A model of two configurations, of which the first takes 5 us and the second 1 us for each row.
Json two_formulas() {
  const Model model = fit_model({timings_from(toy_family(R"({"x": {"values": [0, 1]}})"), {{{1, 8, 8}}, {{64, 8, 8}}},
                                              [](const Config& config, const Problem& p) {
                                                return (value_in(config, "x") == 0) == (p.m == 1) ? 1 : 2;
                                              })},
                                {});
  Json json = parse_json(model_text(model));
  Json& selector = json["selectors"][0];
  selector.erase("tree_digest");
  selector["tree"] = {{"choice", {0, 1}}};
  const Json cost = parse_json(
      R"({"element_bytes": 4, "compute_units": 1, "tile_m": 64, "tile_n": 64, "step_k": 1, "occupancy": 1, "parts": "1"})");
  selector["choices"][0]["cost"] = selector["choices"][1]["cost"] = cost;
  selector["choices"][0]["cost"]["femtoseconds"]["launch"] = 5'000'000'000;
  selector["choices"][1]["cost"]["femtoseconds"]["tile_rows"] = 1'000'000'000;
  return json;
}

}  // namespace

TEST_CASE("formulas follow a sawtooth that thresholds cannot, and still teach those well", "[bulk]") {
  const Tree predicting = sawtooth_tree({});
  const Tree plain = sawtooth_tree({.form = Form::thresholds});
  CHECK((predicting.predicts() && !plain.predicts()));
  CHECK(unseen_share(predicting) > 0.995);
  CHECK(unseen_share(plain) > 0.97);
  CHECK(unseen_share(plain) < unseen_share(predicting));
  CHECK(predicting.choices.size() > 8);
  CHECK(!sawtooth_tree({.max_leaves = 2, .target = {.has_only_thresholds = true}}).predicts());
  CHECK((acl_source_target().has_only_thresholds && mlgo_target().has_only_thresholds));
}

TEST_CASE("a plain leaf wins a tie with formulas") {
  const CandidateTable table(
      timings_from(tile_family(), random_shapes(40, 1), [](const Config& config, const Problem& p) {
        return (2 + p.flops() / 1e6) * (config.text == "toy rows=48 columns=40 fill=0" ? 1 : 1.2);
      }));
  const Tree tree = fit_tree(table, table.timed_shapes(), {}).tree;
  CHECK((tree.choices.size() == 1 && !tree.predicts()));
}

TEST_CASE("least squares gives no weight to a column that would need a negative one, or that repeats another") {
  Matrix terms(0, 4);
  std::vector<float> targets;
  for (const float x : {1.0F, 2.0F, 3.0F, 4.0F}) {
    std::ranges::copy(std::array{x, 1.0F, 2 * x, 0.0F}, terms.add_row().begin());
    targets.push_back(3 * x - 1);
  }
  const LinearFit fit = non_negative_least_squares(terms, targets, 0);
  CHECK_THAT(fit.weights, Catch::Matchers::Approx(std::vector{8.0 / 3, 0.0, 0.0, 0.0}).margin(1e-6));
  CHECK(fit.error == Approx(2.0 / 3));
  CHECK(leverage(terms, terms[1], 1e-3) == Approx(0.3).margin(1e-3));
  CHECK(std::isinf(leverage(terms, std::array{1.0F, 1.0F, 2.0F, 1.0F}, 1e-3)));
}

TEST_CASE("the work of a family without that field is derived from its launch") {
  Family family = builtin().at("native");
  family.cut.reset();
  const Device device = desktop_gpu();
  const Cut cut =
      Kernel(family, family.complete({{"m0", 3}, {"n0", 4}, {"wg_x", 8}, {"wg_y", 4}}), device, DataType::f32)
          .cut()
          .value();
  CHECK((cut.tile_m.constant() == 12 && cut.tile_n.constant() == 32 && cut.parts.constant() == 1));
  CHECK(!Kernel(builtin().at("clblast"), builtin().at("clblast").complete({}), device, DataType::f32).cut());
  CHECK_THROWS_WITH(toy_family("{}", R"("work": {"tile_m": "m", "tile_n": 1},)"),
                    mentions("work.tile_m") && mentions("not known yet"));
}

TEST_CASE("each built-in family's work is safe to count") {
  Device device = desktop_gpu();
  device.nvidia_sm = 90;
  for (const auto& [name, family] : builtin().all()) {
    for (const Start& start : family.cut ? family.starts : std::vector<Start>()) {
      INFO(start.config.text);
      const Cut cut = Kernel(family, start.config, device, *family.dtypes.begin()).cut().value();
      const Work work = Work::of(cut, device, *family.dtypes.begin());
      CHECK((cut.tile_m.constant() == work.tile_m && cut.tile_n.constant() == work.tile_n &&
             cut.step_k.constant() == work.step_k));
      CHECK(cut.parts.text() == work.parts.text());
    }
  }
  CHECK(work_in_symbols().terms.size() == kTermCount);
}

TEST_CASE("query takes the least predicted time, the last of equals, and explains it") {
  Scratch scratch;
  const std::string model = scratch.add("model.json", json_text(two_formulas()));
  const auto answer = [&](const char* shape) {
    return parse_json(output_of({"query", "--model", model, "--shape", shape, "--explain", "--json"})).at(0);
  };
  CHECK(answer("4x8x8")["config"] == "toy x=1");
  CHECK(answer("5x8x8")["config"] == "toy x=1");
  CHECK(answer("6x8x8")["config"] == "toy x=0");
  CHECK(answer("6x8x8")["predicted"][1] ==
        parse_json(R"({"config": "toy x=1", "time_us": 6.0, "terms_us": {"tile_rows": 6.0}})"));
  CHECK_THAT(output_of({"query", "--model", model, "--shape", "6x8x8", "--explain"}),
             mentions("predicted 5.0 us (launch 5.0): toy x=0"));
}

TEST_CASE("a faulty formula in a model gets an error that names the field") {
  const auto [pointer, value, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"/choices/0/cost/tile_m", "0", "cost.tile_m"},
      {"/choices/0/cost/parts", R"json("64 / (m - 1)")json", "divide by zero"},
      {"/choices/0/cost/femtoseconds/lunch", "1", "is no term"},
      {"/choices/0/cost/femtoseconds/launch", "-1", "femtoseconds.launch"},
      {"/tree/choice", "[]", "at least one"},
      {"/tree/choice", "[0, 2]", "tree.choice"},
  }));
  Json json = two_formulas();
  json["selectors"][0][Json::json_pointer(pointer)] = parse_json(value);
  CHECK_THROWS_WITH(parse_model(json_text(json)), mentions(cause));
  json = two_formulas();
  json["selectors"][0]["choices"][1].erase("cost");
  CHECK_THROWS_WITH(parse_model(json_text(json)), mentions("needs a \"cost\""));
}

TEST_CASE("where a leaf's choice is illegal, a tuned one that is legal comes before the generic one") {
  const Family family =
      toy_family(R"({"x": {"values": [0, 1]}})", R"("rules": ["x == 0 ? m % 64 == 0 : m % 8 == 0"],)");
  const Timings timings =
      timings_from(family, {{{64, 64, 64}}, {{128, 2048, 2048}}, {{8, 8, 8}}},
                   [](const Config& config, const Problem&) { return 10 + 10 * value_in(config, "x"); });
  const Tree tree = parse_model(model_text(fit_model({timings}, {}))).selectors.at(0).tree;
  CHECK(tree.choices[tree.select({32, 2048, 2048})].config.text == "toy x=1");
  CHECK(tree.choices[tree.select({33, 2048, 2048})].config.family == "native");
}

TEST_CASE("for the total time, large added shapes do not swamp the application's small ones") {
  const CandidateTable table(timings_from(tile_family(), {{{8, 8, 8}}, {{4096, 4096, 4096}, 0}}, sawtooth_us));
  CHECK_THAT(shortlist_for(table, {0, 1}, 4, Objective::time).samples.weights,
             Catch::Matchers::Approx(std::vector{1.0, 1.0}));
}

TEST_CASE("a fit says that its formulas lack the compute units, and a table of uncalled shapes can be replayed") {
  Scratch scratch;
  std::string table = "m,n,k,count,native m0=1 n0=4,native m0=4 n0=4\n";
  for (int m = 1; m <= 24; ++m) table += fmt::format("{0},64,64,0,{0},{1}\n", m, (m + 3) / 4 * 3);
  const auto warnings_with = [&](const std::string& database, std::vector<std::string> options) {
    options.insert(options.begin(), {"tune", "--replay", scratch.add("t.csv", table), "--db", scratch / database});
    CHECK_THAT(output_of(options), mentions("48 ok"));
    return gemmsmith({"fit", "--db", scratch / database, "--out", scratch / "m.json"}).err;
  };
  CHECK_THAT(warnings_with("a.db", {}), mentions("--compute-units"));
  CHECK(warnings_with("b.db", {"--compute-units", "4"}).empty());
}

TEST_CASE("cross-validation does not learn from the shapes that were drawn around a held-out one") {
  // Each shape has a winner of its own, which only its nearby shapes share.
  std::vector<Shape> shapes;
  for (std::int64_t m = 16; m <= 4096; m *= 4) {
    shapes.insert(shapes.end(), {{{m, 64, 64}}, {{m + m / 8, 64, 64}, 0}, {{m - m / 8, 64, 64}, 0}});
  }
  const auto time_us = [](const Config& config, const Problem& p) {
    return std::llround(std::log2(p.m) / 2) - 2 == value_in(config, "x") ? 1 : 2;
  };
  const Evidence evidence =
      fit_selector(timings_from(toy_family(R"({"x": {"values": [0, 1, 2, 3, 4]}})"), shapes, time_us), {})->evidence;
  CHECK(evidence.fitted->geometric_mean == 1);
  CHECK(evidence.held_out->geometric_mean == 0.5);
}

}  // namespace gemmsmith::testing
