// The epilogue and the block formats, beyond what families_test.cpp draws at random.

#include "core/epilogue.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "kernels/manifest.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/gemm_case.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "worker/device_runner.hpp"

namespace gemmsmith::testing {
namespace {

/// With `old` replaced in one of its sources.
FamilyFiles edited(const std::string& family, const std::string& source, const std::string& old,
                   const std::string& with) {
  FamilyFiles files = builtin().at(family).files;
  std::string& text = files.sources.at(source);
  text.replace(text.find(old), old.size(), with);
  return files;
}

/// As a family of release 0.1 is.
FamilyFiles native_that_cannot_fuse() {
  FamilyFiles files = builtin().at("native").files;
  const std::string group = R"("@epilogue", )";
  files.manifest.erase(files.manifest.find(group), group.size());
  return files;
}

Outcome verified(const FamilyFiles& files, const Problem& problem) {
  const OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  DeviceRunner runner(cl::CommandQueue(device.context, CL_QUEUE_PROFILING_ENABLE), {files});
  return runner.measure({read_manifest(files).starts.front().config}, problem, {.rounds = 0}).front();
}

}  // namespace

TEST_CASE("each activation is right to within a few roundings, far out too, and lets a NaN through") {
  const auto activation = static_cast<Activation>(GENERATE(range(std::size_t{1}, kActivationNames.size())));
  std::vector<float> inputs{NAN, 1e30F, -1e30F, 100, -100, 1e-20F};
  for (int i = -2000; i <= 2000; ++i) inputs.push_back(static_cast<float>(i) / 200);
  const OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const runtime::Context context(device.context(), device.programs->device()());
  const runtime::Plan plan(context, device.queue(), builtin().config_of("native n0=4").text,
                           {.n = std::ssize(inputs), .rhs_constant = false, .activation = activation});
  std::vector<float> results(inputs.size(), 1);
  const cl::Buffer a(device.queue, results.begin(), results.end(), true);
  const cl::Buffer b(device.queue, inputs.begin(), inputs.end(), true);
  const cl::Buffer c(device.queue, results.begin(), results.end(), false);
  runtime::Operands operands{.a = a(), .b = b(), .c = c()};
  if (activation == Activation::clamp) std::tie(operands.clamp_low, operands.clamp_high) = std::pair(-1.0F, 3.0F);
  plan.enqueue(operands);
  cl::copy(device.queue, c, results.begin(), results.end());
  CHECK(std::isnan(results.front()));
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    CAPTURE(name_of(activation), inputs[i]);
    REQUIRE(results[i] == Approx(activation_of(activation, inputs[i], -1, 3)).epsilon(3e-7).margin(6e-7));
  }
}

TEST_CASE("a family that cannot fuse gets the epilogue in a second launch") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const Family family = read_manifest(native_that_cannot_fuse());
  const DataType dtype = GENERATE(DataType::f16, DataType::qasymm8);
  const Kernel kernel(family, family.starts.front().config, device.description, dtype);
  const Problem problem{.m = 9,
                        .n = 70,
                        .k = 21,
                        .b = 2,
                        .dtype = dtype,
                        .bias = true,
                        .activation = Activation::relu6,
                        .residual = true,
                        .float_output = is_quantized(dtype)};
  CHECK(make_plan(kernel, problem, {}, WeightStorage::in_place).launches.size() == 2);
  CHECK(make_plan(kernel, without_epilogue(problem), {}, WeightStorage::in_place).launches.size() == 1);
  std::mt19937_64 random(1);
  for (int turn = 0; turn < 12; ++turn) CHECK(run_gemm_case(device, kernel, problem, random).empty());
  CHECK(verified(family.files, problem).status == Status::ok);
}

TEST_CASE("a wrong activation, a dropped residual or a dropped scale is a wrong result", "[slow]") {
  const Problem layer{.m = 20,
                      .n = 50,
                      .k = 300,
                      .dtype = DataType::bf16,
                      .bias = true,
                      .activation = Activation::gelu,
                      .residual = true};
  const Problem scaled{.m = 20, .n = 50, .k = 300, .dtype = DataType::u8s8_per_channel, .float_output = true};
  const Problem in_blocks{.m = 1, .n = 50, .k = 300, .dtype = DataType::f16_q4_0};
  const auto [problem, family, source, old, with] =
      GENERATE_COPY(table<Problem, std::string, std::string, std::string, std::string>({
          {layer, "native", "@output.cl", "defined(ACTIVATION_GELU_TANH)", "1"},
          {layer, "native", "@output.cl", "if (HAS_RESIDUAL)", "if (0)"},
          {scaled, "native", "@output.cl", " * channel_scale", ""},
          {in_blocks, "block_quantized", "@internal/panels.cl", "quants * factors;", "quants;"},
      }));
  CAPTURE(old);
  CHECK(verified(builtin().at(family).files, problem).status == Status::ok);
  CHECK(verified(edited(family, source, old, with), problem).status == Status::wrong_result);
}

TEST_CASE("CLBlast is verified and timed with the epilogue after it", "[slow]") {
  const Json result = parse_json(output_of({"time", "--kernel", "clblast_stock", "--shape", "33x47x65", "--bias",
                                            "--activation", "silu", "--residual", "--cache", "warm", "--json"}));
  CHECK(result["status"] == "ok");
  CHECK(result["activation"] == "silu");
}

TEST_CASE("a manifest gives the epilogue to all the stages that write C, or to none") {
  FamilyFiles files = builtin().at("gemv").files;
  const std::string group = R"("@epilogue", )";
  files.manifest.erase(files.manifest.rfind(group), group.size());
  CHECK_THROWS_WITH(read_manifest(files), mentions("'reduce': @epilogue belongs to all the stages that write C"));
}

TEST_CASE("bf16 rounds to even on a tie, and keeps a NaN") {
  const std::vector<float> values =
      decode(encode(std::array{257.0F, 259.0F, 257.5F, std::bit_cast<float>(0x7fffffff)}, kBfloat16), kBfloat16);
  CHECK(std::vector(values.begin(), values.end() - 1) == std::vector{256.0F, 260.0F, 258.0F});
  CHECK(std::isnan(values.back()));
}

}  // namespace gemmsmith::testing
