// The families on a real GPU. Each test says so where it is skipped.

#include <iostream>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/family_check.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

constexpr std::array kTensorCoreFamilies{"mma",    "mma_direct", "wgmma",        "tma",       "dmma",
                                         "bf16x6", "mma_blocks", "wgmma_blocks", "tma_blocks"};

}  // namespace

TEST_CASE("every family matches the reference on a GPU", "[gpu]") {
  std::optional<OpenDevice> gpu = OpenDevice::find(CL_DEVICE_TYPE_GPU);
  if (!gpu) {
    std::cout << "SKIPPED: there is no GPU\n";
    return;
  }
  for (const char* name : kKernelFamilies) {
    DYNAMIC_SECTION(name) { check_all_types(*gpu, name, {8, 4, 16, 300, 1024, 700}); }
  }
}

TEST_CASE("the tensor cores match the reference on a GPU", "[gpu]") {
  std::optional<OpenDevice> gpu = OpenDevice::find(CL_DEVICE_TYPE_GPU);
  if (!gpu || gpu->description.nvidia_sm < 80) {
    std::cout << "SKIPPED: there is no GPU with tensor cores\n";
    return;
  }
  for (const char* name : kTensorCoreFamilies) {
    const Family& family = builtin().at(name);
    if (family_unsupported_reason(family, gpu->description, *family.dtypes.begin())) continue;
    DYNAMIC_SECTION(name) { check_all_types(*gpu, name, {12, 4, 10, 300, 128, 2000}); }
    if (has_block_weights(*family.dtypes.begin())) {
      DYNAMIC_SECTION(name << "_with_huge_weights") {
        for (const DataType dtype : family.dtypes) {
          DYNAMIC_SECTION(name_of(dtype)) {
            for (const Start& start : family.starts) check_huge_weights(*gpu, family, start.config, dtype);
          }
        }
      }
    }
    if (!family.files.sources.contains("@internal/ring.cl")) continue;
    DYNAMIC_SECTION(name << "_with_many_tiles") {
      gpu->description.compute_units = 2;
      check_aligned_sizes(*gpu, family, 100);
      check_all_types(*gpu, name, {8, 2, 16, 300, 128, 2000});
    }
  }
}

// Many warps that store much keep loads from local memory waiting, long enough for the copy engine to overtake them.
TEST_CASE("a stage of the ring is not refilled while a warp still reads it", "[gpu]") {
  std::optional<OpenDevice> gpu = OpenDevice::find(CL_DEVICE_TYPE_GPU);
  if (!gpu || gpu->description.nvidia_sm != 90) {
    std::cout << "SKIPPED: there is no Hopper GPU\n";
    return;
  }
  const Problem problem{.m = 1500, .n = 1500, .k = 64, .b = 4, .rhs_constant = false};
  Random random(1);
  std::vector<float> inputs(to_size(problem.m * problem.k * problem.b));
  for (float& input : inputs) input = static_cast<float>(random() % 9);
  std::vector<float> found(to_size(problem.m * problem.n * problem.b));
  const cl::Buffer a_and_b(gpu->context, inputs.begin(), inputs.end(), true);
  const cl::Buffer c(gpu->context, CL_MEM_READ_WRITE, found.size() * sizeof(float));
  const auto product_by = [&](const char* text) {
    const Config config = builtin().config_of(text);
    const Kernel kernel(builtin().at(config.family), config, gpu->description, problem.dtype);
    Executor(make_plan(kernel, problem), *gpu->programs, gpu->queue)
        .enqueue({.a = a_and_b(), .b = a_and_b(), .c = c()}, nullptr);
    cl::copy(gpu->queue, c, found.begin(), found.end());
    return std::cref(found);
  };
  const std::vector<float> expected = product_by("native m0=4 n0=4 k0=4 wg_x=8 wg_y=8");
  int wrong_runs = 0;
  for (int run = 0; run < 100; ++run) {
    if (product_by("dmma m0=4 n0=8 warps_m=8 warps_n=2 copied_slabs=4 split=1 least_k=512").get() != expected) {
      ++wrong_runs;
    }
  }
  CHECK(wrong_runs == 0);
}

}  // namespace gemmsmith::testing
