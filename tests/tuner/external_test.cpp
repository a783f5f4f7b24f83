// Tuning through a user's measuring program.

#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "heuristics/selector/model_file.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// Only x = 0 and 7 behave. With an argument, it makes that file at its third request, and stops there.
constexpr const char* kUnrulyProgram = R"(
import json, os, sys, time
for count, line in enumerate(sys.stdin):
    x = json.loads(line)["parameters"]["x"]
    if len(sys.argv) > 1 and count == 2:
        open(sys.argv[1], "w").close()
        sys.stdin.read()
    if x == 1: os.abort()
    if x == 2: time.sleep(100)
    if x == 3: print("loading...\n{not json}\n", end="and no line break ")
    answers = {4: {"time_us": "soon"}, 5: {"time_us": -1}, 6: {"status": "wrong_result", "detail": "row 3"}, 7: {"times_us": [5, 6, 7]}}
    print(json.dumps(answers.get(x, {"time_us": 10 + x})), flush=True)
)";

std::vector<std::string> external_tuning(Scratch& scratch, const std::string& values,
                                         const std::string& argument = "") {
  std::filesystem::create_directory(scratch / "mine");
  scratch.add("mine/manifest.json",
              fmt::format(R"({{"manifest_version": 1, "name": "mine", "external": true, "dtypes": ["f32"],
      "parameters": {{"x": {{"values": {}}}}}}})",
                          values));
  return {"tune",
          "--db",
          scratch / "t.db",
          "--shapes",
          scratch.add("s.csv", "8,8,8\n"),
          "--family-dir",
          scratch / "mine",
          "--exhaustive",
          "--measure-command",
          fmt::format("exec python3 '{}' {}", scratch.add("measure.py", kUnrulyProgram), argument)};
}

}  // namespace

TEST_CASE("a tuning survives its program's crashes, hangs, chatter and nonsense") {
  Scratch scratch;
  std::vector<std::string> command = external_tuning(scratch, "[0, 1, 2, 3, 4, 5, 6, 7]");
  command.insert(command.end(), {"--timeout", "1s"});
  output_of(command);
  Record results;
  for (const Record& row : exported(scratch / "t.db")) results[row.at("config")] = row.at("status") + row.at("time_us");
  CHECK(results == Record{{"mine x=0", "ok10"},
                          {"mine x=1", "crashed"},
                          {"mine x=2", "timeout"},
                          {"mine x=3", "ok13"},
                          {"mine x=4", "crashed"},
                          {"mine x=5", "crashed"},
                          {"mine x=6", "wrong_result"},
                          {"mine x=7", "ok6"}});
}

TEST_CASE("a program that never answers blames no configuration") {
  Scratch scratch;
  std::vector<std::string> command = external_tuning(scratch, "[0, 7]");
  command.back() = "exit 3";
  const Finished finished = gemmsmith(command);
  CHECK(finished.status != 0);
  CHECK_THAT(finished.err, mentions("answers no request"));
  output_of(external_tuning(scratch, "[0, 7]"));
  for (const Record& row : exported(scratch / "t.db")) CHECK(row.at("status") == "ok");
  command.resize(command.size() - 2);
  command.insert(command.end(), {"--family", "mine"});
  check_refusal(command, "give --measure-command");
}

TEST_CASE("a tuning through a program continues after a kill") {
  Scratch scratch;
  std::vector<std::string> command =
      external_tuning(scratch, "[10, 11, 12, 13]", fmt::format("'{}'", scratch / "stuck"));
  command.insert(command.begin(), built_program("gemmsmith"));
  Running running(command);
  wait_until([&] { return std::filesystem::exists(scratch / "stuck"); });
  running.send(SIGKILL);
  running.wait();
  CHECK(exported(scratch / "t.db").size() == 2);
  output_of(external_tuning(scratch, "[10, 11, 12, 13]"));
  std::vector<std::string> configs;
  for (const Record& row : exported(scratch / "t.db")) configs.push_back(row.at("config"));
  REQUIRE(configs.size() >= 4);  // comparisons follow
  CHECK(std::set(configs.begin(), configs.begin() + 4).size() == 4);
}

TEST_CASE("the micro-kernel example gets an audited selector without OpenCL, which makes no illegal choice") {
  Scratch scratch;
  const Finished run =
      run_program({"env", "OCL_ICD_VENDORS=" + scratch / "none/", built_program("gemmsmith"), "run", "--out",
                   scratch / "out", "--family-dir", std::string(GEMMSMITH_SOURCE_DIR) + "/examples/microkernel",
                   "--measure-command", built_program("gemmsmith-microkernel"), "--domain", "m=1..64 n=1..128 k=8..64",
                   "--max-measurements", "1000", "--audit-shapes", "10", "--json"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(parse_json(run.out).at("fit").at(0).at("audit").at("shapes") == 10);
  for (const Record& row : exported(scratch / "out/timings.db")) REQUIRE(row.at("status") == "ok");
  const Tree tree = read_model(scratch / "out/model.json").selectors.at(0).tree;
  for (const Shape& shape : random_shapes(10'000, 4)) {
    const Problem& p = shape.problem;
    const Config& config = tree.choices[tree.select(p)].config;
    const bool is_plain = p.b == 1 && !p.trans_a && !p.trans_b;
    REQUIRE((is_plain ? p.m >= value_in(config, "mr") && p.n >= value_in(config, "nr") : config.text.empty()));
  }
}

}  // namespace gemmsmith::testing
