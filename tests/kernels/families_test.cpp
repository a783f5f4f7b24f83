// Every family against a host reference, over seeded random configurations and awkward sizes.

#include <iostream>

#include "core/epilogue.hpp"
#include "core/variables.hpp"
#include "kernels/manifest.hpp"
#include "runtime/verify/blocks.hpp"
#include "runtime/verify/elements.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/emulation.hpp"
#include "tests/helpers/gemm_case.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {
namespace {

constexpr const char* kMatrixUnitFamily = "reshaped_only_rhs_mmul";
constexpr std::array kKernelFamilies{"native", "reshaped_only_rhs", "reshaped",        "tiled",
                                     "gemv",   "block_quantized",   kMatrixUnitFamily, "scalar"};

constexpr std::array kTensorCoreFamilies{"mma",    "wgmma",      "tma",          "dmma",
                                         "bf16x6", "mma_blocks", "wgmma_blocks", "tma_blocks"};

struct Effort {
  int configs_in_f32;
  int configs_in_others;
  int problems;
  std::int64_t largest_size;
  std::int64_t largest_unrolled;  ///< multiply-adds in a loop body, which decide how long a build takes
  std::int64_t largest_k = largest_size;
};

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

/// Drawn by the rules alone: the hints would keep one device from testing what another prefers.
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

/// On NVIDIA's GPUs each type has a section, so that they can run in parallel.
void check_all_types(OpenDevice& device, const std::string& name, const Effort& effort) {
  Family family = builtin().at(name);
  Filter is_wanted = [](const Config&) { return true; };
  if (name == kMatrixUnitFamily && device.description.extensions.insert("cl_arm_matrix_multiply").second) {
    family = with_emulated_matrix_unit(family);
    // Each emulated call has two barriers, and PoCL is slow to compile many.
    is_wanted = [](const Config& config) { return value_in(config, "m0") * value_in(config, "n0") <= 8; };
  }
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

/// `device` is made to look like a large NVIDIA GPU, so that every K is split where the configuration allows.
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

/// The copy engine takes only aligned rows, which `awkward_size` seldom gives.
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

/// Some blocks have weights far beyond the range of halves, and A is small enough for C to stay within it.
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

// Nearly all of the time goes to PoCL's compiler. The first is the start of the second, which finds it in the cache.
constexpr Effort kEachTypeOnce{1, 1, 12, 140, 256, 300};
constexpr Effort kThorough{6, 2, 12, 140, 256, 300};

void check_on_cpu(const std::string& name, const Effort& effort) {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_all_types(device, name, effort);
}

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

// types.cl takes a data type that it does not know for signed bytes, so a new one must be caught here.
TEST_CASE("the kernels store and sum each data type in the formats that the host has for it") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const auto name_in_kernels = [](const Format& format) {
    const std::map<Encoding, std::string> names{{Encoding::float32, "float"},   {Encoding::float16, "half"},
                                                {Encoding::bfloat16, "ushort"}, {Encoding::uint8, "uchar"},
                                                {Encoding::int8, "char"},       {Encoding::int32, "uint"}};
    return names.at(format.encoding);
  };
  for (const DataTypeInfo& type : kDataTypes) {
    const Family& family = builtin().at(has_block_weights(type.type) ? "block_quantized" : "native");
    const Kernel kernel(family, family.starts.front().config, device.description, type.type);
    if (kernel.unsupported_reason()) continue;
    ProgramSpec spec = make_plan(kernel, {.dtype = type.type}).launches.back().program;
    // Declaring a name twice compiles only if the types agree.
    spec.source += fmt::format(
        "void f(__global Element*, __global RhsValue*, __global Element*, __global Sum*);\n"
        "void f(__global {}*, __global {}*, __global {}*, __global {}*);\n",
        name_in_kernels(type.a), name_in_kernels(is_quantized(type.type) ? type.b : type.accumulator),
        name_in_kernels(type.c), name_in_kernels(type.accumulator));
    CHECK_NOTHROW(device.programs->get(spec));
    spec.source += "void f(__global long*, __global long*, __global long*, __global long*);\n";
    if (type.type == DataType::f32) CHECK_THROWS_AS(device.programs->get(spec), BuildFailure);
  }
}

// The families that share their types take a third each here, and all of them in the slow tests.
TEST_CASE("the portable families match the reference, and between them in each data type") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  for (int turn = 0;
       const char* name : {"native", "reshaped_only_rhs", "reshaped", "tiled", "gemv", "block_quantized"}) {
    const Family& family = builtin().at(name);
    for (const DataType dtype : family.dtypes) {
      const bool is_its_turn = has_block_weights(dtype) || static_cast<int>(dtype) % 3 == turn % 3;
      if (is_its_turn && !family_unsupported_reason(family, device.description, dtype)) {
        check_family(device, family, dtype, kEachTypeOnce, [](const Config&) { return true; });
      }
    }
    ++turn;
  }
}

TEST_CASE("native matches the reference", "[slow]") { check_on_cpu("native", kThorough); }
TEST_CASE("reshaped_only_rhs matches the reference", "[slow]") { check_on_cpu("reshaped_only_rhs", kThorough); }
TEST_CASE("reshaped matches the reference", "[slow]") { check_on_cpu("reshaped", kThorough); }
TEST_CASE("tiled matches the reference", "[slow]") { check_on_cpu("tiled", kThorough); }
TEST_CASE("gemv matches the reference", "[slow]") { check_on_cpu("gemv", kThorough); }
TEST_CASE("block_quantized matches the reference", "[slow]") { check_on_cpu("block_quantized", kThorough); }
TEST_CASE("scalar matches the reference", "[slow]") { check_on_cpu("scalar", kEachTypeOnce); }
TEST_CASE("cache_blocked matches the reference", "[slow]") {
  check_on_cpu("cache_blocked", {6, 2, 12, 140, 1024, 300});
}
TEST_CASE("cache_blocked matches the reference in the 8-bit types without VNNI", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  device.description.cpu_vnni = false;
  for (const DataType dtype : {DataType::qasymm8, DataType::qasymm8_signed}) {
    check_family(device, builtin().at("cache_blocked"), dtype, {0, 1, 12, 140, 256, 300},
                 [](const Config&) { return true; });
  }
}
TEST_CASE("reshaped_only_rhs_mmul matches the reference with the matrix unit emulated", "[slow]") {
  check_on_cpu(kMatrixUnitFamily, kThorough);
}

TEST_CASE("mma matches the reference with the tensor cores emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, "mma", {0, 1, 10, 100, 64, 900}, [](const Config&) { return true; });
}

TEST_CASE("wgmma matches the reference with the tensor cores emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, "wgmma", {0, 1, 10, 140, 64, 900}, [](const Config&) { return true; });
}

TEST_CASE("tma matches the reference with Hopper emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, "tma", {0, 1, 6, 140, 16, 900}, [](const Config&) { return true; });
  device.description.compute_units = 2;
  check_aligned_sizes(device, with_emulated_nvidia(builtin().at("tma")), 12);
}

TEST_CASE("dmma matches the reference with Hopper emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, "dmma", {4, 0, 10, 140, 32, 900}, [](const Config&) { return true; });
}

TEST_CASE("bf16x6 matches the reference with Hopper emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, "bf16x6", {4, 0, 6, 140, 32, 400}, [](const Config&) { return true; });
}

TEST_CASE("weights in blocks match the reference with the tensor cores emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, GENERATE("mma_blocks", "wgmma_blocks", "tma_blocks"), {0, 1, 10, 140, 64, 900},
                  [](const Config&) { return true; });
}

TEST_CASE("a weight beyond the range of halves gives the right result with the tensor cores emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  device.description.nvidia_sm = 90;
  device.description.compute_units = 8;
  const auto [text, dtype] = GENERATE(table<std::string, DataType>({
      {"mma_blocks slabs=2 warps_k=2 fill=1 least_k=256", DataType::f16_q8_0},
      {"mma_blocks slabs=2 warps_k=2", DataType::f16_q6_k},
      {"wgmma_blocks", DataType::f16_q5_0},
      {"tma_blocks", DataType::f16_q4_k},
      {"wgmma_blocks fill=1 least_k=512", DataType::f16_q4_0},
      {"tma_blocks split=1 least_k=512", DataType::f16_q4_0},
  }));
  device.description.driver = "580.0";
  const Config config = builtin().config_of(text);
  check_huge_weights(device, with_emulated_nvidia(builtin().at(config.family)), config, dtype);
}

TEST_CASE("a K that is split in one launch matches the reference", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const Filter splits = [](const Config& config) {
    return value_in(config, "fill") > 2 && value_in(config, "least_k") <= 64;
  };
  for (const char* name : {"tiled", "gemv", "block_quantized"}) {
    check_as_nvidia(device, name, {1, 1, 8, 40, 64, 600}, splits);
  }
}

TEST_CASE("the families that pack B match the reference with B in an image", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  for (const char* name : {"reshaped_only_rhs", "reshaped"}) {
    for (const std::int64_t transposed : {0, 1}) {
      const Filter uses_image = [&](const Config& config) {
        return value_in(config, "export_to_image") == 1 && value_in(config, "transpose_rhs") == transposed;
      };
      for (const DataType dtype : {DataType::f32, transposed == 0 ? DataType::f16 : DataType::bf16}) {
        check_family(device, builtin().at(name), dtype, {1, 1, 8, 70, 256}, uses_image);
      }
    }
  }
}

TEST_CASE("the integer dot product path matches the reference with the instruction emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const Filter uses_dot = [](const Config& config) { return value_in(config, "k0") % 4 == 0; };
  for (const char* name : {"reshaped_only_rhs", "tiled"}) {
    for (const DataType dtype : {DataType::qasymm8, DataType::qasymm8_signed, DataType::u8s8_per_channel}) {
      check_family(device, with_emulated_dot_product(builtin().at(name)), dtype, {0, 1, 8, 70, 128}, uses_dot);
    }
  }
}

TEST_CASE("the portable families match the reference in f16_acc16") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  if (!device.description.half_arithmetic) {
    std::cout << "SKIPPED: this driver does not compile half arithmetic\n";
    return;
  }
  for (const char* name : {"native", "reshaped_only_rhs", "reshaped", "tiled", "gemv"}) {
    check_family(device, builtin().at(name), DataType::f16_acc16, kEachTypeOnce, [](const Config&) { return true; });
  }
}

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
  for (const char* name : {"mma", "wgmma", "mma_blocks", "wgmma_blocks"}) {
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
