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
  CHECK(count == 19);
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

TEST_CASE("help takes a command, and a mistyped command gets a suggestion") {
  CHECK(output_of({"help", "run"}) == output_of({"run", "--help"}));
  CHECK(output_of({"help"}) == output_of({"--help"}));
  check_refusal({"qeury", "--shape", "1x1x1"}, "Did you mean 'query'?");
  check_refusal({"help", "benchmark"}, "Did you mean 'bench'?");
  check_refusal({"xylophone"}, "there is no command 'xylophone'. `gemmsmith help`");
}

TEST_CASE("merge makes the folder of its database, and check limits its jobs, as the other commands do") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,a\n1,1,1,1\n"), "--db", scratch / "t.db"});
  output_of({"merge", scratch / "t.db", "--db", scratch / "new/t.db"});
  CHECK(exported(scratch / "new/t.db").size() == 1);
  check_refusal({"check", "--jobs", "100000"}, "--jobs");
}

TEST_CASE("a dash for --out is standard output, which then has nothing else") {
  Scratch scratch;
  const std::string database = scratch / "t.db";
  output_of({"import", scratch.add("t.csv", "m,n,k,a,b1\n1,1,1,1,2\n9,1,1,2,1\n"), "--db", database});
  const std::string model = scratch.add("m.json", output_of({"fit", "--db", database, "--out", "-"}));
  CHECK_THAT(output_of({"generate", "--model", model, "--out", "-"}), mentions("#pragma once"));
  const std::string page = output_of({"report", "--db", database, "--model", model, "--out", "-"});
  CHECK_THAT(page, mentions("On none is the selector") && !mentions("The worst shapes"));
  CHECK_FALSE(std::filesystem::exists("-"));
  check_refusal({"run", "--shapes", "edge", "--out", "-"}, "needs a folder");
}

TEST_CASE("query takes a part of a device's name, if only one device has it") {
  Scratch scratch;
  const std::string database = scratch / "t.db";
  output_of(
      {"import", scratch.add("t.csv", "device,m,n,k,a\nAcme X 4090,1,1,1,1\nAcme Y,1,1,1,1\n"), "--db", database});
  output_of({"fit", "--db", database, "--out", scratch / "m.json"});
  for (const auto& [flag, file] : {std::pair{"--db", database}, {"--model", scratch / "m.json"}}) {
    for (const char* part : {"acme x", "4090"}) {
      const Json answer =
          parse_json(output_of({"query", flag, file, "--shape", "1x1x1", "--device", part, "--json"}))[0];
      CHECK((answer["device"] == "Acme X 4090" && answer["match"] == "device"));
    }
    CHECK_THAT(gemmsmith({"query", flag, file, "--shape", "1x1x1", "--device", "Acme"}).err,
               mentions("for none of them"));
  }
}

TEST_CASE("a model loses its scores when its tree is edited, and keeps them when it is only saved again") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,a,b1\n1,1,1,1,2\n9,1,1,2,1\n"), "--db", scratch / "t.db"});
  auto model =
      nlohmann::json::parse(output_of({"fit", "--db", scratch / "t.db", "--out", "-"}));  // which sorts the keys
  const auto generated = [&] {
    return gemmsmith({"generate", "--model", scratch.add("m.json", model.dump()), "--out", "-"});
  };
  CHECK_THAT(generated().out, mentions("100.0%"));
  model["selectors"][0]["tree"]["if"] = "m > 1000";
  const Finished edited = generated();
  CHECK_THAT(edited.out, !mentions("100.0%") && !mentions("Verdict") && mentions("was edited after the fit"));
  CHECK_THAT(edited.err, mentions("its scores are dropped"));
}

}  // namespace gemmsmith::testing
