// Every family on the CPU, where other hardware is emulated.

#include <iostream>

#include "core/epilogue.hpp"
#include "core/variables.hpp"
#include "kernels/manifest.hpp"
#include "runtime/verify/blocks.hpp"
#include "runtime/verify/elements.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/emulation.hpp"
#include "tests/helpers/family_check.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {
namespace {

// Nearly all of the time goes to PoCL's compiler. The first is the start of the second, which finds it in the cache.
constexpr Effort kEachTypeOnce{1, 1, 12, 140, 256, 300};
constexpr Effort kThorough{6, 2, 12, 140, 256, 300};

void check_on_cpu(const std::string& name, const Effort& effort) {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_all_types(device, name, effort);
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

TEST_CASE("mma_direct matches the reference with the tensor cores emulated", "[slow]") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  check_as_nvidia(device, "mma_direct", {0, 2, 16, 100, 64, 900}, [](const Config&) { return true; });
  check_aligned_sizes(device, with_emulated_nvidia(builtin().at("mma_direct")), 8);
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
  // In a work-group that is one item wide, PoCL runs what follows the arrival's conditional barriers twice.
  const Filter splits = [](const Config& config) {
    return value_in(config, "fill") > 2 && value_in(config, "least_k") <= 64 && value_in(config, "wg_x") > 1;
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

}  // namespace gemmsmith::testing
