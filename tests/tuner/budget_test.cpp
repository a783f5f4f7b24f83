// A budget is spent on the search.
#include <nlohmann/json.hpp>
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/included.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/search.hpp"

namespace gemmsmith::testing {
namespace {

/// In f32, which has a baseline. Its x is -1.
Finished run_with_baseline(const ScriptedTuning& tuning, const Words& more) {
  Words command = tuning.command(more);
  std::ranges::replace(command, std::string("f16"), std::string("f32"));
  return run_program(command);
}

std::string many_rows(int count) {
  std::string rows;
  for (int m = 1; m <= count; ++m) rows += fmt::format("{},64,64\n", m);
  return rows;
}

}  // namespace

TEST_CASE("the baseline gets at most a tenth of the measurements, and a gain on so few shapes is no headline") {
  const ScriptedTuning tuning(30, "900 if x < 0 else 100 + x", many_rows(30));
  REQUIRE(run_with_baseline(tuning, {"--max-measurements", "40"}).status == 0);
  CHECK(tuning.began("measure clblast_stock") == 3);
  // How many of those three the search reaches depends on when its builds end.
  CHECK_THAT(output_of({"fit", "--db", tuning.database(), "--out", tuning / "m.json"}),
             mentions(" of 30 shapes, too few to give a gain") && !mentions("Gain"));
  output_of({"report", "--db", tuning.database(), "--model", tuning / "m.json", "--out", tuning / "r.html"});
  CHECK_THAT(read_file(tuning / "r.html"), mentions("No gain over a library is given") && !mentions("9.00×"));

  REQUIRE(run_with_baseline(tuning, {"--max-measurements", "400"}).status == 0);
  CHECK_THAT(output_of({"fit", "--db", tuning.database(), "--out", tuning / "m.json"}), mentions("Gain: 9.00x"));
}

TEST_CASE("a baseline that never answers is cut short without blame, and the search goes on") {
  const ScriptedTuning tuning(3, "hang() if x < 0 and op == 'measure' else 100 + x");
  const Json result = parse_json(run_with_baseline(tuning, {"--budget", "20s", "--timeout", "1h", "--json"}).out);
  CHECK(tuning.began("measure clblast_stock") == 1);
  CHECK((result["exhausted"] == true && result["statuses"].size() == 1));
}

TEST_CASE("with --no-baseline, it is neither built nor timed") {
  const ScriptedTuning tuning(3, "100 + x");
  REQUIRE(run_with_baseline(tuning, {"--no-baseline"}).status == 0);
  CHECK_THAT(read_file(tuning / "log"), mentions("measure toy") && !mentions("clblast"));
}

TEST_CASE("the search starts from the included selectors' configurations for its kind of device") {
  std::vector<Family> families;
  for (const auto& [name, family] : builtin().all()) families.push_back(family);
  SearchState state({desktop_gpu()}, families, {{{1, 4096, 4096}}, {{512, 512, 512}}, {{2048, 2048, 2048}}});
  std::set<std::string> tried;
  run_search(state, 12, [&](const Config& config, const Problem&) {
    tried.insert(config.text);
    return Outcome{Status::ok, "", {1}};
  });
  std::map<bool, int> included;
  for (const TunedTree& selector : included_model().selectors) {
    for (const KernelChoice& choice : selector.tree.choices) {
      included[selector.device.is_cpu()] += tried.contains(choice.config.text) ? 1 : 0;
    }
  }
  CHECK((included[false] >= 3 && included[true] == 0));
}

TEST_CASE("with thousands of shapes, configurations are compared on a sample that has the often called ones") {
  Json manifest = parse_json(numbered_family(6).files.manifest);
  manifest["starts"] = Json::parse(R"([{"parameters": {"x": 5}}])");
  Catalog catalog;
  catalog.add({json_text(manifest), {{"toy.cl", ""}}});
  std::vector<Shape> shapes = random_shapes(3000, 1);
  shapes[1234].count = 1'000'000;
  SearchState state({desktop_gpu()}, {catalog.at("toy")}, shapes);
  run_search(state, 200, [](const Config& config, const Problem&) {
    return Outcome{Status::ok, "", {static_cast<double>(1 + value_in(config, "x"))}};
  });
  CHECK(state.best_us(1234).has_value());
  const CandidateTable table(state.timings());
  CHECK(table.scored_shapes().size() >= 10);
  CHECK(fit_tree(table, table.timed_shapes(), {}).choice_for({77, 77, 77})->choice.config.text == "toy x=0");
}

TEST_CASE("a worker is replaced before its builds add up") {
  const ScriptedTuning tuning(300, "mark(f'{op} by {os.getpid()}') and 1e4 + 1e5 * x");
  REQUIRE(tuning.run({"--max-measurements", "300"}).status == 0);
  std::map<std::string, int> workers;
  for (const auto& file : std::filesystem::directory_iterator(tuning / "")) {
    ++workers[file.path().filename().string().substr(0, 10)];
  }
  CHECK((workers["compile by"] == 3 && workers["measure by"] == 3));
}

}  // namespace gemmsmith::testing
