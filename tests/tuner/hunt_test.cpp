// Covering a domain, and the audit that ends a run.

#include "tuner/search/hunt.hpp"

#include <nlohmann/json.hpp>

#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/fit/teacher.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// The JSON of `run` on the made-up device, into the folder "out".
Json run_into_out(const ScriptedTuning& tuning, const Words& more) {
  Words words{
      "run",    "--out", tuning / "out",     "--family-dir",  tuning / "family", "--family", "toy", "--dtype", "f16",
      "--jobs", "1",     "--worker-command", tuning.worker(), "--json"};
  words.insert(words.end(), more.begin(), more.end());
  return parse_json(output_of(words));
}

std::set<std::string> labelled(const ScriptedTuning& tuning, const std::string& label) {
  std::set<std::string> rows;
  for (const Record& row : exported(tuning / "out/timings.db")) {
    if (row.at("label") == label && row.at("count") == "0") rows.insert(row.at("m"));
  }
  return rows;
}

}  // namespace

TEST_CASE("a tuning of a few large shapes leaves no hole in its domain", "[bulk]") {
  SearchState state({desktop_gpu()}, {tile_family()}, {{{4096, 4096, 4096}}, {{2048, 1024, 512}}});
  const auto measure = [](const Config& config, const Problem& p) {
    return Outcome{Status::ok, "", {sawtooth_us(config, p)}};
  };
  run_search(state, 900, measure, 1, {}, Domain());
  const CandidateTable table(state.table());
  const Tree tree = fit_tree(table, table.timed_shapes(), {}).tree;

  Random random(7);
  std::vector<Shape> fresh{state.timings().shapes[0], state.timings().shapes[1]};
  for (const Problem& problem : Domain().draw(300, DataType::f32, desktop_gpu(), random)) fresh.push_back({problem});
  const TimingTable truth(timings_from(tile_family(), fresh, sawtooth_us));
  for (std::size_t shape = 0; shape < truth.shape_count(); ++shape) {
    const Problem& problem = truth.problem(shape);
    INFO(problem.text());
    const double share =
        truth.ranking(shape).front().first / sawtooth_us(tree.choices[tree.select(problem)].config, problem);
    CHECK(share > (shape < 2 ? 0.99 : 0.5));
  }
}

TEST_CASE("the hunt prefers the shapes that are unlike all that were timed") {
  const std::vector<Shape> plain = random_shapes(60, 1);
  const CandidateTable table(timings_from(tile_family(), plain, sawtooth_us));
  const auto shapes = table.timed_shapes();
  const std::optional formulas = trusted_formulas(table, shapes, shortlist_for(table, shapes, 12, Objective::ratio));
  REQUIRE(formulas);
  SearchState state({desktop_gpu()}, {tile_family()}, plain);
  Hunt hunt(state, Domain("m=1..4096 n=1..4096 k=1..4096 trans_a=0,1"), 1);
  const std::vector<std::size_t> drawn = hunt.draw(10, formulas);
  CHECK(std::ranges::count_if(drawn, [&](std::size_t shape) { return state.problem(shape).trans_a; }) == 10);
}

TEST_CASE("a run covers its domain without shapes, continues there, and is audited on shapes that it never timed") {
  const ScriptedTuning tuning(2, "[10 if m <= 64 else 30, 20][x]");
  const std::string domain = "m=1..4096 n=64 k=64";
  const Json first = run_into_out(tuning, {"--domain", domain, "--max-measurements", "150", "--audit-shapes", "20"});
  const Json& tree = first["fit"][0];
  CHECK((tree["domain"] == domain && tree["audit"]["domain"] == domain && tree["audit"]["shapes"] == 20));
  CHECK((tree["audit"]["geomean"] > 0.95 && tree["audit"]["worst_shapes"].is_array() && tree["verdict"] == "good"));
  const std::size_t drawn = labelled(tuning, "drawn from " + domain).size();
  CHECK((drawn >= 48 && first["tune"]["drawn_shapes"] == drawn));
  CHECK_THAT(read_file(tuning / "out/selector.hpp"),
             mentions("audit, on 20 fresh shapes") && mentions("// Domain: " + domain));
  CHECK_THAT(read_file(tuning / "out/report.html"), mentions("an audit of 20 shapes") && mentions("the whole domain"));
  CHECK(parse_json(output_of({"audit", "--model", tuning / "out", "--family-dir", tuning / "family", "--worker-command",
                              tuning.worker(), "--count", "2", "--json"}))["domain"] == domain);

  const Json second = run_into_out(tuning, {"--domain", domain, "--max-measurements", "60", "--audit-shapes", "0"});
  CHECK((second["tune"]["drawn_shapes"] > drawn && !second["fit"][0].contains("audit")));
}

TEST_CASE("a wider domain builds on the times of a narrower one") {
  const ScriptedTuning tuning(2, "10 + 90 * x");
  const Words quick{"--max-measurements", "200", "--audit-shapes", "0", "--domain"};
  for (const char* domain : {"m=1..4 n=64 k=64", "m=1..6 n=64 k=64", "m=2..3 n=64 k=64"}) {
    Words words = quick;
    words.emplace_back(domain);
    run_into_out(tuning, words);
  }
  std::vector<Record> alone = exported(tuning / "out/timings.db");
  std::erase_if(alone, [](const Record& row) { return !row.at("side_by_side").empty(); });
  CHECK(alone.size() == 12);
}

TEST_CASE("by default a run covers any, and one that is kept to its shapes hears that it is poor elsewhere") {
  // The tuned shapes suggest x=1 for few rows, which is right only for their own n.
  const std::string behaviour = "[11 if m == 4096 else 10, 10 if (m, n) == (4096, 64) else 50][x]";
  const ScriptedTuning usual(2, behaviour, "4096,64,64\n8192,64,64\n");
  const Json tree = run_into_out(usual, {"--shapes", usual / "shapes.csv", "--max-measurements", "200"})["fit"][0];
  CHECK((tree["domain"] == "any" && tree["verdict"] == "good" && tree["audit"]["geomean"] == 1));

  const ScriptedTuning split(2, behaviour, "4096,64,64\n8192,64,64\n");
  const Json alone = run_into_out(split, {"--shapes", split / "shapes.csv", "--max-measurements", "200",
                                          "--nearby-shapes", "0", "--audit-shapes", "10"});
  CHECK((alone["tune"]["drawn_shapes"] == 0 && alone["tune"]["nearby_shapes"] == 0 &&
         alone["fit"][0]["verdict"] == "poor"));
  CHECK_THAT(alone["fit"][0]["verdict_reason"].get<std::string>(), mentions("on fresh shapes the selector has only"));
}

TEST_CASE("a run on ranges stays within them, and so does its audit") {
  const ScriptedTuning tuning(2, "[10 if m <= 64 else 30, 20][x]", "m,n,k,rhs_constant\n1..500,1..500,1..500,0\n");
  const Json run =
      run_into_out(tuning, {"--shapes", tuning / "shapes.csv", "--max-measurements", "60", "--audit-shapes", "5"});
  CHECK(run["tune"]["drawn_shapes"] == 0);
  CHECK((run["fit"][0]["audit"]["domain"] == "m=1..500 n=m k=m b=1 rhs_constant=0" &&
         run["fit"][0]["audit"]["shapes"] == 5));
}

}  // namespace gemmsmith::testing
