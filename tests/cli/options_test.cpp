// Options from a file, help, and shell completion.

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::string completions_of(const std::string& line) {
  const std::string script = R"(source "$0"; COMP_WORDS=(gemmsmith $2); [[ $2 == *' ' || -z $2 ]] && COMP_WORDS+=('')
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gemmsmith "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}")";
  const std::string completion = GEMMSMITH_SOURCE_DIR "/scripts/completion.bash";
  return run_program({"bash", "-c", script, completion, built_program("gemmsmith"), line}).out;
}

}  // namespace

TEST_CASE("options come from a file, unless the command line has them") {
  Scratch scratch;
  const Json options = {{"replay", scratch.add("a #1, b.csv", tile_table(20))},
                        {"db", scratch / "timings.db"},
                        {"max_measurements", 7},
                        {"--family", {"tile"}},
                        {"json", true},
                        {"max-kernels", 1}};
  const std::string file = scratch.add("tuning.json", "\xEF\xBB\xBF" + json_text(options, 2) + "\r\n");
  CHECK(parse_json(output_of({"tune", "--config", file}))["statuses"]["ok"] == 7);
  CHECK(parse_json(output_of({"tune", "--max-measurements", "3", "--config", file}))["statuses"]["ok"] == 3);
  CHECK(parse_json(output_of({"run", "--config", file, "--out", scratch / "out", "--max-measurements",
                              "200"}))["fit"][0]["kernels"] == 1);
}

TEST_CASE("a bad file of options gets an error that names it and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {R"({"bugdet": "5m"})", "tuning.json: unknown option 'bugdet'"},
      {R"({"budget": "soon"})", "tuning.json: --budget: 'soon' is not a duration"},
      {R"({"jobs": 0})", "tuning.json: --jobs"},
      {R"({"seed": [1, 2]})", "tuning.json: --seed"},
      {R"({"shapes": null})", "tuning.json: --shapes: expected text"},
      {"{\n\"budget\" = 5}", "line 2"},
      {"[]", "tuning.json: expected options such as"},
  }));
  Scratch scratch;
  check_refusal({"tune", "--db", scratch / "timings.db", "--config", scratch.add("tuning.json", text)}, message);
}

TEST_CASE("the shell completes commands, options and workloads, and every command's help has an example") {
  CHECK(completions_of("mer") == "merge\n");
  CHECK(completions_of("tune --shar") == "--shard\n");
  CHECK(completions_of("run --shapes llm") == "llm-decode llm-prefill\n");
  std::istringstream commands(completions_of(""));
  int count = 0;
  for (std::string command; commands >> command; ++count) {
    CHECK_THAT(output_of({command, "--help"}), mentions("Example:\n  gemmsmith " + command + " "));
  }
  CHECK(count == 18);
}

TEST_CASE("a family that the budget never reached is named") {
  Scratch scratch;
  const std::string table = scratch.add("t.csv", "m,n,k,first x=1,second x=1\n8,8,8,1,2\n");
  const auto warnings = [&] {
    return gemmsmith({"tune", "--replay", table, "--db", scratch / "t.db", "--max-measurements", "1"}).err;
  };
  CHECK_THAT(warnings(), mentions("was not tried in f32"));
  CHECK_THAT(warnings(), !mentions("was not tried"));
}

TEST_CASE("the warning about a shape without a time names the rule that excludes it") {
  const auto [rule, cause] = GENERATE(table<std::string, std::string>(
      {{"n % 2 == 0", "toy: needs n % 2 == 0"}, {"n % x == 0", "no working configuration's rules allow it"}}));
  const ScriptedTuning tuning(1, "100", "8,8,8\n9,9,9\n");
  write_file(tuning / "family/manifest.json",
             toy_family(R"({"x": {"values": [2, 4]}})", R"("rules": [")" + rule + R"("],)").files.manifest);
  CHECK_THAT(tuning.run().err, mentions("such as 9x9x9 in f16: " + cause));
}

}  // namespace gemmsmith::testing
