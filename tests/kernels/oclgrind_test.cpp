// The families in Oclgrind, which finds invalid accesses and races.

#include "kernels/manifest.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/family_check.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// Oclgrind exits with 0 whatever it finds, so its log is the verdict.
std::string oclgrind_log(const std::string& hidden_test, int local_kb = 32) {
  const Scratch scratch;
  const Finished finished = run_program({"oclgrind", "--data-races", "--uniform-writes", "--check-api", "--max-errors",
                                         "5000", "--local-mem-size", std::to_string(1024 * local_kb), "--log",
                                         scratch / "log", built_program("gemmsmith-tests"), hidden_test});
  INFO(finished.out << finished.err);
  REQUIRE(finished.status == 0);
  REQUIRE_THAT(finished.out, mentions("All tests passed"));
  return read_file(scratch / "log");
}

OpenDevice simulator() {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_ALL).value();
  REQUIRE_THAT(device.description.name, mentions("Oclgrind"));
  device.description.half_arithmetic = false;  // it compiles that, and cannot interpret it
  return device;
}

}  // namespace

TEST_CASE("inside Oclgrind: all families", "[.]") {
  OpenDevice device = simulator();
  for (const char* name : kKernelFamilies) check_all_types(device, name, {8, 2, 4, 35, 128, 70});
  device.description.type = "cpu";
  check_all_types(device, "cache_blocked", {4, 1, 4, 70, 1024, 70});
}

// Oclgrind follows OpenCL 1.2, where no work-group may read what another wrote, so K is not split here.
TEST_CASE("inside Oclgrind: the tensor cores, emulated", "[.]") {
  OpenDevice device = simulator();
  const Filter is_whole = [](const Config& config) { return config.text.find("least_k") == std::string::npos; };
  for (const char* name : {"mma", "mma_direct", "wgmma", "mma_blocks", "wgmma_blocks"}) {
    check_as_nvidia(device, name, {0, 1, 1, 20, 32, 150}, is_whole);
  }
  const Filter is_small = [&](const Config& config) {
    return is_whole(config) &&
           Kernel(builtin().at(config.family), config, device.description, DataType::f32).work_group()[0] == 256;
  };
  for (const char* name : {"tma", "dmma", "bf16x6", "tma_blocks"}) {
    check_as_nvidia(device, name, {2, 1, 1, 20, 8, 100}, is_small);
  }
}

TEST_CASE("inside Oclgrind: a kernel without its barrier and its edge", "[.]") {
  OpenDevice device = simulator();
  FamilyFiles files = builtin().at("tiled").files;
  files.sources.at("@types.cl") += "#define barrier(flags)\n#define min(x, y) (x)\n";
  const Family careless = read_manifest(files);
  const Kernel kernel(careless, careless.starts.front().config, device.description, DataType::f32);
  Random random(1);
  CHECK_FALSE(run_gemm_case(device, kernel, {31, 32, 16}, random).empty());
}

TEST_CASE("Oclgrind finds no invalid access or race in any family", "[slow]") {
  const std::string log = GENERATE(false, true) ? oclgrind_log("inside Oclgrind: the tensor cores*", 256)
                                                : oclgrind_log("inside Oclgrind: all families");
  INFO(log.substr(0, 4000));
  CHECK(log.empty());
}

TEST_CASE("Oclgrind does report invalid accesses and races") {
  const std::string log = oclgrind_log("inside Oclgrind: a kernel without its barrier and its edge");
  CHECK(log.find("Invalid read") != std::string::npos);
  CHECK(log.find("data race") != std::string::npos);
}

}  // namespace gemmsmith::testing
