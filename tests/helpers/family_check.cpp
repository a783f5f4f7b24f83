#include "tests/helpers/family_check.hpp"

#include "core/epilogue.hpp"
#include "core/variables.hpp"
#include "runtime/verify/blocks.hpp"
#include "runtime/verify/elements.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/emulation.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// 1, a prime, or one under, at or one over a multiple of the tile.
std::int64_t awkward_size(std::int64_t tile, std::int64_t largest, Random& random) {
  constexpr std::array<std::int64_t, 8> kPrimes{2, 3, 5, 7, 13, 31, 67, 131};
  for (;;) {
    const std::int64_t near_tile =
        tile * static_cast<std::int64_t>(1 + random() % 3) + static_cast<std::int64_t>(random() % 3) - 1;
    const auto kind = random() % 8;
    const std::int64_t size = kind == 0 ? 1 : kind < 3 ? kPrimes[random() % kPrimes.size()] : near_tile;
    if (size >= 1 && size <= largest) return size;
  }
}

std::int64_t value_or_one(const Kernel& kernel, const char* name) {
  return kernel.scope().contains(name) ? kernel.scope().at(name) : 1;
}

/// Halves hold the sums of a longer one exactly only by luck.
std::int64_t largest_k(const Effort& effort, DataType dtype) {
  return dtype == DataType::f16_acc16 ? std::min<std::int64_t>(effort.largest_k, 300) : effort.largest_k;
}

/// Keeps the transposes, and K if it is compiled in, so that one build serves.
Problem awkward_problem(const Kernel& kernel, Problem problem, const Effort& effort, bool is_first, Random& random) {
  const std::int64_t largest = effort.largest_size;
  const auto tile = [&](const char* block, const char* group) {
    return value_or_one(kernel, block) * (random() % 2 == 0 ? value_or_one(kernel, group) : 1);
  };
  const bool keeps_k = !is_first && !kernel.compiled_sizes().empty();
  do {
    problem.m = awkward_size(tile("m0", "wg_y"), largest, random);
    problem.n = awkward_size(tile("n0", "wg_x"), largest, random);
    // A long K goes round every ring of buffers, and is split.
    const auto long_k = static_cast<std::int64_t>(1 + random() % to_size(largest_k(effort, problem.dtype)));
    if (!keeps_k) problem.k = random() % 2 == 0 ? long_k : awkward_size(tile("k0", "unroll"), largest, random);
    problem.b = random() % 3 == 0 ? 3 : 1;
    if (is_first || !problem.trans_b) problem.rhs_constant = random() % 2 == 0;
  } while (!kernel.guard().holds(problem_scope(problem)));
  return problem;
}

void draw_epilogue(Problem& problem, Random& random) {
  problem.float_output = is_quantized(problem.dtype);
  problem.activation = static_cast<Activation>(random() % kActivationNames.size());
  problem.residual = random() % 3 != 0;
  problem.gate = random() % 2 == 0;
  problem.bias = random() % 3 != 0 || !has_epilogue(problem);
}

/// NVIDIA compiles half arithmetic without advertising it, and gives up on a few configurations.
bool is_expected_to_build(OpenDevice& device, const Kernel& kernel, const Problem& problem) try {
  for (const Launch& launch : make_plan(kernel, problem).launches) device.programs->get(launch.program);
  return true;
} catch (const BuildFailure& failure) {
  if (problem.dtype != DataType::f16_acc16 || device.description.extensions.contains("cl_khr_fp16")) throw;
  WARN(failure.what());
  return false;
}

}  // namespace

void check_family(OpenDevice& device, const Family& family, DataType dtype, const Effort& effort,
                  const Filter& is_wanted) {
  Random random(std::stoull(digest(family.name + std::string(name_of(dtype))), nullptr, 16));
  const Filter is_testable = [&](const Config& config) {
    const Kernel kernel(family, config, device.description, dtype);
    const auto value = [&](const char* name) { return value_or_one(kernel, name); };
    const auto [x, y, z] = kernel.work_group();
    const std::int64_t registers = kernel.scope().contains("registers") ? value("registers") : 0;
    const bool has_ring = kernel.scope().contains("occupancy");
    const bool has_registers = registers == 0 || registers >= value("m0") * value("n0") + 32;
    return !kernel.unsupported_reason() && (x * y * z <= 256 || has_ring) && has_registers && is_wanted(config) &&
           value("m0") * value("n0") * value("k0") * value("unroll") <= effort.largest_unrolled;
  };
  const int configs = dtype == DataType::f32 ? effort.configs_in_f32 : effort.configs_in_others;
  const bool starts_with_epilogue = random() % 2 == 0;
  // Counting through the four combinations covers them faster than drawing them.
  for (int i = 0, transposes = static_cast<int>(dtype); i < configs; ++i, ++transposes) {
    const Kernel kernel(family, sample_config(family, random, is_testable).value(), device.description, dtype);
    Problem problem{.dtype = dtype, .trans_a = transposes % 2 == 1, .trans_b = transposes / 2 % 2 == 1};
    if (starts_with_epilogue == (i % 2 == 0)) draw_epilogue(problem, random);
    INFO(kernel.config().text << " in " << name_of(dtype));
    for (int j = 0; j < effort.problems; ++j) {
      problem = awkward_problem(kernel, problem, effort, j == 0, random);
      if (j == 0 && !is_expected_to_build(device, kernel, problem)) break;
      const std::string fault = run_gemm_case(device, kernel, problem, random);
      INFO(fault);
      CHECK(fault.empty());
    }
  }
}

void check_all_types(OpenDevice& device, const std::string& name, const Effort& effort) {
  Family family = builtin().at(name);
  Filter is_wanted = [](const Config&) { return true; };
  if (name == kMatrixUnitFamily && device.description.extensions.insert("cl_arm_matrix_multiply").second) {
    family = with_emulated_matrix_unit(family);
    // Each emulated call has two barriers, and PoCL is slow to compile many.
    is_wanted = [](const Config& config) { return value_in(config, "m0") * value_in(config, "n0") <= 8; };
  }
  if (device.description.name.starts_with("Oclgrind")) family = without_funnel_shifts(family);
  for (const DataType dtype : family.dtypes) {
    // The test of that type alone shows as skipped on such a device.
    if (dtype == DataType::f16_acc16 && !device.description.half_arithmetic) continue;
    if (device.description.nvidia_sm == 0) {
      check_family(device, family, dtype, effort, is_wanted);
    } else {
      DYNAMIC_SECTION(name_of(dtype)) { check_family(device, family, dtype, effort, is_wanted); }
    }
  }
}

void check_as_nvidia(OpenDevice& device, const std::string& name, const Effort& effort, const Filter& is_wanted) {
  device.description.nvidia_sm = 90;
  device.description.driver = "580.0";
  device.description.compute_units = 8;
  const Family family = with_emulated_nvidia(builtin().at(name));
  for (const DataType dtype : {DataType::f32, DataType::f16, DataType::bf16, DataType::qasymm8,
                               DataType::qsymm8_per_channel, DataType::u8s8_per_channel, DataType::f16_q4_0,
                               DataType::f16_q8_0, DataType::f16_q5_0, DataType::f16_q4_k, DataType::f16_q6_k}) {
    if (family.dtypes.contains(dtype)) check_family(device, family, dtype, effort, is_wanted);
  }
}

void check_aligned_sizes(OpenDevice& device, const Family& family, int problems) {
  Random random(1);
  const auto size = [&] { return 8 * static_cast<std::int64_t>(1 + random() % 40); };
  const Kernel kernel(family, family.starts.front().config, device.description, *family.dtypes.begin());
  for (int i = 0; i < problems; ++i) {
    Problem problem{size() / 2 + 1, size(), size(), 1 + i % 2, kernel.dtype()};
    problem.bias = i % 4 >= 2;
    problem.activation = problem.bias ? Activation::silu : Activation::none;
    const std::string fault = run_gemm_case(device, kernel, problem, random);
    INFO(fault);
    CHECK(fault.empty());
  }
}

void check_huge_weights(OpenDevice& device, const Family& family, const Config& config, DataType dtype) {
  const Problem problem{.m = 11, .n = 37, .k = 1100, .dtype = dtype, .rhs_constant = false};
  const Format& format = info(dtype).b;
  const std::size_t padded_k = to_size(stored_b(problem).columns);
  Random random(1);
  std::vector<float> a(to_size(problem.m * problem.k));
  for (float& value : a) value = static_cast<float>(random() % 3) / 4096;
  const Bytes blocks = draw_blocks(to_size(problem.n) * padded_k / to_size(format.block_size), format,
                                   [&](BlockPart part, int lowest, int highest) -> float {
                                     if (part == BlockPart::scale) return random() % 100 == 0 ? 32768 : 1;
                                     if (part == BlockPart::minimum_scale || part == BlockPart::factor) return 1;
                                     return static_cast<float>(std::uniform_int_distribution(lowest, highest)(random));
                                   });
  const std::vector<float> weights = decode(blocks, format);
  const auto upload = [&](Bytes bytes) {
    return cl::Buffer(device.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  };
  Bytes found(to_size(kFloat16.bytes_for(problem.m * problem.n)));
  const std::array buffers{upload(encode(a, kFloat16)), upload(blocks), upload(found)};
  LaunchPlan plan = make_plan(Kernel(family, config, device.description, dtype), problem);
  if (device.description.is_cpu()) build_helpers_portably(plan);
  Executor(plan, *device.programs, device.queue)
      .enqueue({.a = buffers[0](), .b = buffers[1](), .c = buffers[2]()}, nullptr);
  device.queue.enqueueReadBuffer(buffers[2], CL_TRUE, 0, found.size(), found.data());
  for (std::size_t at = 0; const float value : decode(found, kFloat16)) {
    const std::size_t row = at / to_size(problem.n);
    const std::size_t first = at++ % to_size(problem.n) * padded_k;
    double sum = 0;
    for (std::size_t i = 0; i < to_size(problem.k); ++i) {
      sum += a[row * to_size(problem.k) + i] * weights[first + i];
    }
    CAPTURE(config.text, name_of(dtype), at);
    REQUIRE(value == Approx(sum).epsilon(1e-3).margin(0.02));
  }
}

}  // namespace gemmsmith::testing
