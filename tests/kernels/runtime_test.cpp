#include "kernels/spec/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/synthetic.hpp"
#include "tuner/worker/inputs.hpp"

namespace gemmsmith::testing {
namespace {

cl::Buffer buffer_of(const OpenDevice& device, Bytes bytes) {
  return {device.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data()};
}

Operands operands_for(const OpenDevice& device, const Problem& problem) {
  const Inputs inputs = Inputs::realistic(problem);
  return {buffer_of(device, inputs.a_bytes()), buffer_of(device, inputs.b_bytes()),
          buffer_of(device, Bytes(to_size(problem.m * problem.n * 4)))};
}

std::vector<float> product_of(const OpenDevice& device, const Executor& executor, const cl::Buffer& c) {
  executor.enqueue(device.queue);
  std::vector<float> values(c.getInfo<CL_MEM_SIZE>() / sizeof(float));
  device.queue.enqueueReadBuffer(c, CL_TRUE, 0, values.size() * sizeof(float), values.data());
  return values;
}

}  // namespace

TEST_CASE("a split K gives the same bits every time") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const Family& family = builtin().at(GENERATE("tiled", "gemv"));
  const Config& config = family.starts.back().config;
  REQUIRE(value_in(config, "split_k") > 1);
  const Problem problem{5, 300, 2000};
  Executor executor(make_plan(Kernel(family, config, device.description, problem.dtype), problem), device.programs);
  const Operands operands = operands_for(device, problem);
  executor.bind(operands);
  const std::vector<float> first = product_of(device, executor, operands.c);
  CHECK(first.back() == Approx(Inputs::realistic(problem).dot(0, 4, 299).value).margin(1e-3));
  for (int i = 0; i < 20; ++i) REQUIRE(product_of(device, executor, operands.c) == first);
}

TEST_CASE("B is packed in each call only if it is not constant") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const Family& family = builtin().at("reshaped_only_rhs");
  const Problem problem{.m = 4, .n = 8, .k = 8, .rhs_constant = GENERATE(true, false)};
  Executor executor(make_plan(Kernel(family, family.starts.front().config, device.description, problem.dtype), problem),
                    device.programs);
  const Operands operands = operands_for(device, problem);
  executor.bind(operands);
  executor.pack_rhs(device.queue);
  const std::vector<float> before = product_of(device, executor, operands.c);
  device.queue.enqueueFillBuffer(operands.b, 0.0F, 0, operands.b.getInfo<CL_MEM_SIZE>());
  CHECK((product_of(device, executor, operands.c) == before) == problem.rhs_constant);
}

TEST_CASE("operands that a kernel would ignore are refused") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const Catalog catalog({GEMMSMITH_SOURCE_DIR "/docs/example_family"});
  const Family& family = catalog.at("strips");
  const Problem problem{4, 4, 4};
  Executor executor(make_plan(Kernel(family, family.configure({4, 16}), device.description, problem.dtype), problem),
                    device.programs);
  Operands operands = operands_for(device, problem);
  operands.beta = 1;
  CHECK_THROWS_WITH(executor.bind(operands), mentions("do not take beta"));
}

// PoCL keeps a cache of its own, so ours is tested on the other driver that is always there.
TEST_CASE("inside Oclgrind: the compile cache", "[.]") {
  const OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_ALL).value();
  const Scratch scratch;
  const ProgramSpec spec{"__kernel void set(__global int* x) { *x = VALUE; }", "-DVALUE=1"};
  const auto is_compiled_anew = [&](const ProgramSpec& wanted) {
    const cl::Program program = ProgramCache(device.context, device.programs.device(), scratch / "cache").get(wanted);
    CHECK(program.getInfo<CL_PROGRAM_NUM_KERNELS>() == 1);
    return program.getInfo<CL_PROGRAM_SOURCE>().starts_with("__kernel");
  };
  CHECK(is_compiled_anew(spec));
  CHECK_FALSE(is_compiled_anew(spec));

  const std::filesystem::path file = std::filesystem::directory_iterator(scratch / "cache")->path();
  write_file(file, read_file(file).substr(0, 100));
  CHECK(is_compiled_anew(spec));
  CHECK_FALSE(is_compiled_anew(spec));
  CHECK(is_compiled_anew({spec.source, "-DVALUE=2"}));
}

TEST_CASE("compiled programs are reused from disk, and damaged ones are rebuilt") {
  const Finished finished =
      run_program({"oclgrind", built_program("gemmsmith-tests"), "inside Oclgrind: the compile cache"});
  CHECK_THAT(finished.out, mentions("All tests passed"));
}

}  // namespace gemmsmith::testing
