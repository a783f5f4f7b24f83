#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/mocked.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

std::set<std::string> statuses_in(const std::string& json) {
  std::set<std::string> rows;
  for (const Json& row : parse_json(json)) {
    rows.insert(fmt::format("{} {} {}", row.at("family").get<std::string>(), row.at("dtype").get<std::string>(),
                            row.at("status").get<std::string>()));
  }
  return rows;
}

}  // namespace

TEST_CASE("check says what works, what the device lacks, and what fails") {
  const Words command{"gemmsmith", "check",      "--device", cpu_device(),
                      "--family",  "native,mma", "--dtype",  "f32,qasymm8"};
  Words for_json = command;
  for_json.emplace_back("--json");
  const Finished sound = run_program(mocked({}, for_json));
  CHECK(sound.status == 0);
  CHECK(statuses_in(sound.out) ==
        std::set<std::string>{"native f32 ok", "native qasymm8 ok", "mma f32 unsupported", "mma qasymm8 unsupported"});
  CHECK_THAT(parse_json(sound.out).back().at("config").get<std::string>(), mentions("native m0="));

  const Finished faulty =
      run_program(mocked({"MOCK_REJECT=DTYPE_QASYMM8", answers(CL_DEVICE_VERSION, "OpenCL 3.0 r54p1")}, command));
  CHECK(faulty.status == 1);
  CHECK_THAT(faulty.out,
             mentions("OpenCL 3.0 r54p1") && mentions("build_failed") && mentions("CL_BUILD_PROGRAM_FAILURE"));
  CHECK_THAT(faulty.err, mentions("1 of the 4 checks failed"));
}

TEST_CASE("check finds a result that is wrong only at an edge, and goes on after a crash") {
  const auto [behaviour, status] = GENERATE(table<std::string, std::string>(
      {{"'wrong_result' if m == 193 else 1", "wrong_result"}, {"crash() if op == 'edge' else 1", "crashed"}}));
  const ScriptedTuning device(1, behaviour);
  const Finished checked = gemmsmith({"check", "--family-dir", device / "family", "--family", "toy", "--dtype",
                                      "f16,f32", "--worker-command", device.worker(), "--json"});
  CHECK(checked.status == 1);
  CHECK(statuses_in(checked.out) == std::set{"toy f16 " + status, "toy f32 " + status});
}

TEST_CASE("a driver that claims OpenCL C 3.0 and cannot compile it gets 1.2") {
  const Scratch scratch;
  const Finished checked =
      run_program(mocked({answers(0x1066, 3 << 22), "MOCK_REJECT=CL3.0", "MOCK_BUILDS=" + scratch / "builds"},
                         {"gemmsmith", "check", "--device", cpu_device(), "--family", "native", "--dtype", "f32"}));
  CHECK(checked.status == 0);
  CHECK_THAT(read_file(scratch / "builds"), mentions("-cl-std=CL3.0") && mentions("-cl-std=CL1.2 -DDTYPE_F32"));
}

TEST_CASE("check tries images too") {
  const Json rows = parse_json(
      output_of({"check", "--device", cpu_device(), "--family", "reshaped_only_rhs", "--dtype", "f32", "--json"}));
  REQUIRE(rows.size() == 2);
  CHECK_THAT(rows[0]["config"].get<std::string>(), mentions("export_to_image=0"));
  CHECK_THAT(rows[1]["config"].get<std::string>(), mentions("export_to_image=1"));
}

TEST_CASE("check refuses unknown names, and fails if nothing could be tried") {
  check_refusal({"check", "--family", "nativ"}, "unknown family 'nativ'");
  check_refusal({"check", "--dtype", "f64"}, "f64");
  CHECK(gemmsmith({"check", "--device", cpu_device(), "--family", "wgmma"}).status == 1);
}

}  // namespace gemmsmith::testing
