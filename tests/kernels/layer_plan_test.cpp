// A plan that is moved to another length, against one that is made for it.

#include "kernels/layer_plan.hpp"

#include "kernels/packing.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {
namespace {

Device with_all_units() {
  Device device = desktop_gpu();
  device.nvidia_sm = 90;
  device.driver = "580.1";
  device.extensions = {"cl_arm_matrix_multiply"};
  return device;
}

std::string numbers_in(const LaunchPlan& plan) {
  std::string text;
  for (const Launch& launch : plan.launches) text += launch.key();
  for (std::size_t index = 0; index < plan.launch_count(); ++index) {
    text += fmt::format("\n{}:", fmt::join(plan.launch(index).grid, "x"));
    for (const PlannedArgument& argument : plan.launch(index).arguments) {
      if (const auto* numbers = std::get_if<PlannedNumbers>(&argument)) {
        text += fmt::format(" {}", fmt::join(numbers->values, ","));
      }
    }
  }
  return text;
}

Range random_range(DataType dtype, Random& random) {
  const auto coin = [&] { return random() % 2 == 0; };
  Range range{
      {1, random_size(random, 600), random_size(random, 3000), coin() ? 1 : 3, dtype, coin(), coin(), coin(), coin()}};
  if (!range.problem.rhs_constant) range.varying = {true, coin(), coin(), coin()};
  for (const VaryingSize& each : kVaryingSizes) {
    if (range.varying.*each.varies) range.problem.*each.size = 40;
  }
  if (range.varying.n && coin()) range.problem.m *= 3;
  return range;
}

Config runnable_config(const Family& family, const Device& device, DataType dtype, Random& random) {
  return sample_config(
             family, random,
             [&](const Config& config) { return !Kernel(family, config, device, dtype).unsupported_reason(); })
      .value();
}

void check_lengths(const Kernel& kernel, const Range& range, const std::optional<Layout>& layout) {
  INFO(kernel.config().text << " on " << range.text());
  const KernelSource source{[](const Problem&) { return ""; }, [&](std::string_view) { return kernel; }};
  LayerPlan layer = plan_layer(range, layout, source, 1);

  for (const std::int64_t length : {40, 1, 17, 2, 33, 32, 39, 8}) {
    const LayerPlan::Entry entry = layer.entries.at(to_size(length - 1));
    LayerPlan::Variant& variant = layer.variants.at(entry.variant);
    for (std::size_t at = entry.first_value; const auto& number : variant.resizer.numbers()) {
      number.set(variant.plan, layer.values.at(at++));
    }
    const LaunchPlan made = make_plan(kernel, range.at(length), layout_at(range.at(length), layout));
    REQUIRE(numbers_in(variant.plan) == numbers_in(made));
    REQUIRE(std::ranges::equal(variant.plan.temporaries, made.temporaries, [](const auto& room, const auto& need) {
      return room.bytes >= need.bytes && (room.bytes == 0) == (need.bytes == 0) &&
             room.pixels_wide >= need.pixels_wide && room.pixels_high >= need.pixels_high;
    }));
  }
}

}  // namespace

TEST_CASE("a layer launches at each length what a plan for that length does") {
  const Device device = GENERATE(desktop_gpu(), with_all_units());
  Random random(1);
  for (const auto& [name, family] : builtin().all()) {
    const DataType dtype = *family.dtypes.begin();
    if (!family.library.empty() || family_unsupported_reason(family, device, dtype)) continue;
    for (int round = 0; round < 6;) {
      const Range range = random_range(dtype, random);
      const Kernel kernel(family, runnable_config(family, device, dtype, random), device, dtype);
      if (!kernel.guard().holds(problem_scope(range.problem))) continue;
      check_lengths(kernel, range, round++ % 2 == 0 ? std::nullopt : std::optional(Layout::dense(range.problem)));
    }
  }
}

TEST_CASE("kernels with one packing share their packed B on every problem") {
  Device device = with_all_units();
  device.type = "cpu";  // as well
  Random random(2);
  std::map<std::string, std::vector<Kernel>> alike;
  for (const auto& [name, family] : builtin().all()) {
    if (name == "scalar") continue;  // as the last resort, it relies on no kernel that untransposes B
    for (const DataType dtype : {DataType::f16, DataType::f16_q4_0}) {
      for (int round = 0; round < 40 && family.library.empty() && family.dtypes.contains(dtype); ++round) {
        const Kernel kernel(family, runnable_config(family, device, dtype, random), device, dtype);
        alike[fmt::format("{} {}", name_of(dtype), packing_of(kernel))].push_back(kernel);
      }
    }
  }
  std::set<std::set<std::string>> sharing;
  for (const auto& [packing, kernels] : alike) {
    Problem problem{1, random_size(random, 900), random_size(random, 60), 1, kernels.front().dtype()};
    std::set<std::string> families;
    for (const bool trans_b : {false, true}) {
      problem.trans_b = trans_b;
      std::set<std::string> forms;
      for (const Kernel& kernel : kernels) {
        problem.m = random_size(random, 64);
        forms.insert(make_plan(kernel, problem).packing);
        families.insert(kernel.family().name);
      }
      CHECK(forms.size() == 1);
    }
    sharing.insert(families);
  }
  CHECK(sharing.contains({"gemv", "mma_direct", "native", "tiled", "tma"}));
  CHECK(sharing.contains({"mma_blocks", "tma_blocks", "wgmma_blocks"}));
}

TEST_CASE("tma aligns ragged rows only where that pays, and keeps one form of an 8-bit B") {
  const Device device = with_all_units();
  const Family& family = builtin().at("tma");
  const auto plan = [&](const Problem& problem) {
    return make_plan(Kernel(family, family.starts.front().config, device, problem.dtype), problem);
  };
  const auto copies = [&](const Problem& problem) {
    return std::ranges::count(plan(problem).launches, "align_rows", &Launch::kernel);
  };
  CHECK(copies({2048, 2048, 4096, 1, DataType::f16}) == 0);
  CHECK(copies({64, 64, 65, 1, DataType::f16}) == 0);
  CHECK(copies({2048, 2048, 4097, 1, DataType::f16}) == 1);
  CHECK(copies({2048, 2048, 4097, 1, DataType::f16, false, true, false}) == 2);
  CHECK(copies({2048, 2048, 4097, 1, DataType::qsymm8}) == 1);
  CHECK_FALSE(plan({2048, 2048, 4097, 1, DataType::qsymm8}).reads_plain_rhs());
}

TEST_CASE("a CPU's two families for weights in blocks share the packing of equally wide panels") {
  Device device = with_all_units();
  device.type = "cpu";
  const auto packing = [&](const char* text) {
    const Config config = builtin().config_of(text);
    return packing_of(Kernel(builtin().at(config.family), config, device, DataType::f32_q4_0));
  };
  CHECK(packing("cache_blocked m0=6 n0=64") == packing("block_quantized m0=1 n0=64 h0=1"));
  CHECK(packing("cache_blocked m0=6 n0=64") != packing("block_quantized m0=1 n0=32 h0=1"));
}

TEST_CASE("a layer keeps a second packing where the first cannot run a length") {
  const Device device = desktop_gpu();
  const KernelSource source{[](const Problem& problem) { return problem.m <= 60 ? "gemv" : "reshaped_only_rhs"; },
                            [&](std::string_view text) {
                              return Kernel(builtin().at(std::string(text)), builtin().config_of(text), device,
                                            DataType::f32);
                            }};
  const LayerPlan layer = plan_layer({{100, 8, 8}}, {}, source, 1);
  CHECK(layer.displaced == std::vector<std::int64_t>{61, 62, 63, 64});
  CHECK(layer.variants.at(layer.entries.at(63).variant).config.family == "gemv");
  CHECK(layer.variants.at(layer.entries.at(64).variant).config.family == "reshaped_only_rhs");
}

}  // namespace gemmsmith::testing
