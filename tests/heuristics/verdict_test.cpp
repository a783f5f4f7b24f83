// A fit says when its timings are not good enough.
#include "heuristics/fit/verdict.hpp"

#include <nlohmann/json.hpp>
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

Timings full_table(int configs, std::size_t shapes) {
  return timings_from(numbered_family(configs), random_shapes(shapes, 1),
                      [](const Config& config, const Problem&) { return 100 + value_in(config, "x"); });
}

std::string verdict_text(const Timings& timings) {
  const Verdict verdict = verdict_on(timings, CandidateTable(timings));
  return fmt::format("{}: {}", name_of(verdict.kind), verdict.reason);
}

}  // namespace

TEST_CASE("a verdict is thin if few shapes or few configurations were compared") {
  Timings timings = full_table(4, 10);
  CHECK_THAT(verdict_text(timings), mentions("good: "));
  timings.unmeasured_shapes = 20;
  CHECK_THAT(verdict_text(timings),
             mentions("thin: ") && mentions("only 10 of 30 shapes") && mentions("Tune for longer"));
  timings = full_table(4, 60);
  timings.unmeasured_shapes = 4000;
  CHECK_THAT(verdict_text(timings), mentions("good: "));
  CHECK_THAT(verdict_text(full_table(300, 2).with_configs({0, 1, 2, 3})), mentions("thin: only 4 configurations"));
}

TEST_CASE("a verdict is noisy if repeated timings lie far apart") {
  const auto [factor, expected] = GENERATE(table<double, std::string>({{1.02, "good: "}, {1.3, "noisy: "}}));
  Timings timings = full_table(4, 10);
  for (Attempt attempt : std::vector(timings.attempts)) {
    attempt.time_us *= factor;
    timings.attempts.push_back(attempt);
  }
  CHECK_THAT(verdict_text(timings), mentions(expected));
}

TEST_CASE("a tuning that compared nothing has no score, in the summary, the header, the JSON or the report") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,only\n1,8,8,1\n64,8,8,2\n"), "--db", scratch / "t.db"});
  const std::vector<std::string> fit{"fit", "--db", scratch / "t.db", "--out", scratch / "m.json"};
  CHECK_THAT(output_of(fit), mentions("f32\n  Verdict: thin: nothing was compared") && !mentions("%"));
  const Json tree = parse_json(output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--json"}))[0];
  CHECK((tree["verdict"] == "thin" && tree["fitted"]["geometric_mean"].is_null() && !tree.contains("held_out")));
  CHECK_THAT(output_of({"generate", "--model", scratch / "m.json", "--out", "/dev/stdout"}),
             mentions("Verdict: thin") && !mentions("100.0%"));
  output_of({"report", "--db", scratch / "t.db", "--model", scratch / "m.json", "--out", scratch / "r.html"});
  CHECK_THAT(read_file(scratch / "r.html"), mentions("Verdict: thin") && !mentions("100.0%"));
}

}  // namespace gemmsmith::testing
