#include "kernels/launch_plan.hpp"

#include "core/expression_text.hpp"
#include "core/variables.hpp"
#include "kernels/work_group.hpp"
#include "support/error.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {
namespace {

void check_launch_limits(const Launch& launch, const Kernel& kernel) {
  const Device& device = kernel.device();
  const Extent& size = launch.work_group;
  REQUIRE(size[0] * size[1] * size[2] <= device.max_work_group_size);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    REQUIRE((size[axis] >= 1 && size[axis] <= device.max_work_item_sizes[axis] && launch.grid[axis] >= 1));
  }
  if (launch.work_group_is_fixed) REQUIRE(size == kernel.work_group());
}

/// As the kernels declare it, worked out apart from their manifests.
std::int64_t local_bytes(const Kernel& kernel) {
  const auto value = [&](const char* name) { return value_in(kernel.config(), name); };
  const DataTypeInfo& type = info(kernel.dtype());
  if (kernel.family().name == "gemv" && value("wg_y") > 1) {
    return value("m0") * value("n0") * value("wg_x") * value("wg_y") * type.accumulator.bytes_for(1);
  }
  if (kernel.family().name != "tiled") return 0;
  const std::int64_t slab = value("k0") * (value("m0") * value("wg_y") + 4 + value("n0") * value("wg_x") + 4);
  return (1 + value("double_buffer")) * slab * (is_quantized(type.type) ? 1 : type.accumulator.bytes_for(1));
}

/// Returns whether the plan has an image.
bool check_plan_limits(const LaunchPlan& plan, const Kernel& kernel) {
  const Device& device = kernel.device();
  for (const Launch& launch : plan.launches) check_launch_limits(launch, kernel);
  REQUIRE(local_bytes(kernel) <= device.local_memory);
  bool has_image = false;
  for (const PlannedTemporary& temporary : plan.temporaries) {
    REQUIRE(temporary.bytes <= device.max_allocation);
    REQUIRE((temporary.pixels_wide <= device.image_max_width && temporary.pixels_high <= device.image_max_height));
    has_image = has_image || temporary.is_image;
  }
  return has_image;
}

struct Tally {
  int planned = 0;
  int refused = 0;
  int with_image = 0;
  int on_matrix_unit = 0;
};

Tally plan_at_random(const Device& device) {
  Random random(1);
  Tally tally;
  for (const auto& [name, family] : builtin().all()) {
    for (int i = 0; i < 600 && family.library.empty(); ++i) {
      const Problem problem{random_size(random, 4096),
                            random_size(random, 4096),
                            random_size(random, 4096),
                            random_size(random, 4),
                            kDataTypes[random() % kDataTypes.size()].type,
                            random() % 2 == 0,
                            random() % 2 == 0};
      const Kernel kernel(family, *sample_config(family, random, [](auto&) { return true; }), device, problem.dtype);
      INFO(kernel.config().text << " on " << problem.text());
      if (!kernel.guard().holds(problem_scope(problem))) {
        REQUIRE_THROWS_AS(make_plan(kernel, problem), Unsupported);
        ++tally.refused;
        continue;
      }
      try {
        tally.with_image += check_plan_limits(make_plan(kernel, problem), kernel) ? 1 : 0;
        tally.on_matrix_unit += name == "reshaped_only_rhs_mmul" ? 1 : 0;
        ++tally.planned;
      } catch (const Unsupported& error) {
        // A selector's guard is all that it knows, so nothing but memory may stand in the way.
        REQUIRE_THAT(error.what(), mentions("larger than the device can allocate"));
      }
    }
  }
  return tally;
}

}  // namespace

TEST_CASE("work-groups shrink in a balanced way") {
  const Extent wide{1024, 1024, 1024};
  CHECK(shrink_work_group({16, 8, 8}, wide, 512) == Extent{8, 8, 8});
  CHECK(shrink_work_group({8, 8, 8}, wide, 256) == Extent{4, 8, 8});
  CHECK(shrink_work_group({64, 4, 8}, {16, 16, 2}, 1024) == Extent{16, 4, 2});
  CHECK(shrink_work_group({12, 3, 1}, wide, 10) == Extent{3, 3, 1});
  CHECK(shrink_work_group({16, 16, 1}, wide, 1) == Extent{1, 1, 1});
}

TEST_CASE("a computed work-group follows the grid") {
  CHECK(compute_work_group({1000, 1000, 1}) == Extent{8, 8, 1});
  CHECK(compute_work_group({1000, 1, 1}) == Extent{64, 1, 1});
  CHECK(compute_work_group({3, 1000, 1}) == Extent{2, 32, 1});
  CHECK(compute_work_group({1, 1, 1}) == Extent{1, 1, 1});
}

TEST_CASE("no illegal launch is planned for a Mali-like device with small limits") {
  const Tally tally = plan_at_random(mali_like());
  CHECK((tally.planned > 500 && tally.refused > 500));
  CHECK((tally.with_image > 0 && tally.on_matrix_unit > 0));
}

TEST_CASE("no illegal launch is planned for a device without images or a matrix unit") {
  Device device = desktop_gpu();
  device.image_max_width = device.image_max_height = 0;
  const Tally tally = plan_at_random(device);
  CHECK(tally.planned > 500);
  CHECK((tally.with_image == 0 && tally.on_matrix_unit == 0));
}

TEST_CASE("a plan sizes the packed B by the layout formula, once if batches share it") {
  const Family& family = builtin().at("reshaped_only_rhs");
  const Device device = desktop_gpu();
  const Kernel kernel(family, family.starts.front().config, device, DataType::f16);  // n0 = 4, k0 = 4, h0 = 16
  const Problem problem{10, 65, 9, 3, DataType::f16};
  const std::int64_t row_bytes = std::int64_t{2} * 4 * 4 * 16 * 3;  // three blocks along K, in two packed rows
  CHECK(make_plan(kernel, problem).temporaries.at(0).bytes == row_bytes * 2 * 3);
  Layout shared = Layout::dense(problem);
  shared.b.stride = 0;
  CHECK(make_plan(kernel, problem, shared).temporaries.at(0).bytes == row_bytes * 2);
}

TEST_CASE("the generic family plans the largest problem") {
  const Family& native = builtin().at("native");
  const Device device;
  const Kernel kernel(native, native.starts.front().config, device, DataType::f32);
  const LaunchPlan plan =
      make_plan(kernel, {kMaxDimension, kMaxDimension, kMaxDimension, kMaxDimension}, {}, WeightStorage::in_place);
  CHECK(plan.launches.at(0).grid == Extent{1 << 29, 1 << 29, kMaxDimension});
}

TEST_CASE("a transposed B stays so where the rules forbid a plain one") {
  Family family = builtin().at("native");
  family.rules.push_back({parse_expression("trans_b || n % 4 == 0"), ""});
  const Device device = desktop_gpu();
  const Kernel kernel(family, family.starts.front().config, device, DataType::f32);
  CHECK(make_plan(kernel, {.n = 8, .trans_b = true}).launches.size() == 2);
  CHECK(make_plan(kernel, {.n = 6, .trans_b = true}).launches.size() == 1);
}

TEST_CASE("a layout that is impossible, or that the kernel is never told, is refused") {
  const Family family = toy_family("{}");
  const Device device = desktop_gpu();
  const Kernel kernel(family, family.configure({}), device, DataType::f32);
  const Problem problem{4, 5, 6};
  Layout layout = Layout::dense(problem);
  layout.a.ld = 5;
  CHECK_THROWS_WITH(make_plan(kernel, problem, layout), mentions("A needs a leading dimension of at least 6"));
  layout.a.ld = 8;
  CHECK_THROWS_WITH(make_plan(kernel, problem, layout), mentions("toy does not take lda"));
}

}  // namespace gemmsmith::testing
