// What sets the family bf16x6 apart: it must be single precision for every input.

#include <iostream>
#include <limits>

#include "kernels/edges.hpp"
#include "kernels/manifest.hpp"
#include "runtime/verify/build_check.hpp"
#include "runtime/verify/fixture.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/emulation.hpp"
#include "tests/helpers/gemm_case.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::vector<float> product_of(OpenDevice& device, const Family& family, const char* config, const Problem& problem,
                              std::vector<float> a, std::vector<float> b) {
  std::vector<float> c(to_size(problem.m * problem.n), 5);
  const auto upload = [&](std::vector<float>& values) {
    return cl::Buffer(device.context, values.begin(), values.end(), false);
  };
  const std::array buffers{upload(a), upload(b), upload(c)};
  LaunchPlan plan = make_plan(Kernel(family, builtin().config_of(config), device.description, problem.dtype), problem);
  if (device.description.is_cpu()) build_helpers_portably(plan);
  Executor(plan, *device.programs, device.queue)
      .enqueue({.a = buffers[0](), .b = buffers[1](), .c = buffers[2]()}, nullptr);
  cl::copy(device.queue, buffers[2], c.begin(), c.end());
  return c;
}

/// C is the outer product of the extreme floats with themselves, since A and B hold zeros at all but one k.
void check_extreme_floats(OpenDevice& device, const Family& family) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> extremes{Limits::quiet_NaN()};
  for (const float size :
       {0.0F, Limits::denorm_min(), 0x1.234564p-127F, Limits::min(), 0x1.abcdeep-110F, 0x1.fedcbap-70F, 0.3F, 1.0F,
        0x1.3579bep40F, 0x1.2468aep100F, 0x1.ff8p127F, Limits::max(), Limits::infinity()}) {
    extremes.insert(extremes.end(), {size, -size});
  }
  const std::size_t count = extremes.size();
  const Problem problem{.m = std::ssize(extremes), .n = std::ssize(extremes), .k = 200, .rhs_constant = false};
  std::vector<float> a(count * to_size(problem.k));
  std::vector<float> b(a.size());
  for (std::size_t i = 0; i < count; ++i) a[i * to_size(problem.k) + 77] = b[77 * count + i] = extremes[i];

  for (const char* text : {"bf16x6 n0=8", "bf16x6 n0=8 split=1 least_k=64"}) {
    const std::vector<float> found = product_of(device, family, text, problem, a, b);
    for (std::size_t at = 0; at < found.size(); ++at) {
      const float expected = extremes[at / count] * extremes[at % count];
      CAPTURE(text, extremes[at / count], extremes[at % count], found[at]);
      const float allowed = 2 * Limits::epsilon() * std::abs(expected) + Limits::denorm_min();
      if (std::isfinite(expected)) {
        CHECK(std::abs(found[at] - expected) <= allowed);
      } else {
        CHECK((std::isnan(expected) ? std::isnan(found[at]) : found[at] == expected));
      }
    }
  }
}

/// Each slab after the first adds less than half of the sum's last place.
void check_long_sum(OpenDevice& device, const Family& family) {
  constexpr std::int64_t kSlabs = 161;
  std::vector<float> a(32 * kSlabs, 0x1p-30F);
  std::fill_n(a.begin(), 32, 0x1p-5F);
  const Problem problem{.k = std::ssize(a), .rhs_constant = false};
  CHECK(product_of(device, family, "bf16x6 n0=8", problem, a, std::vector(a.size(), 1.0F)).front() ==
        1 + (kSlabs - 1) * 0x1p-25F);
}

/// It leaves out the product with that number, where 0 is the largest and 5 the last of the small ones.
Family without_product(const std::string& number) {
  FamilyFiles files = builtin().at("bf16x6").files;
  std::string& source = files.sources.at("bf16x6.cl");
  const std::string operand = "a[step][term]";
  source.replace(source.find(operand), operand.size(),
                 fmt::format("(order * (order + 1) / 2 + term == {} ? (uint4)0 : {})", number, operand));
  return read_manifest(files);
}

OpenDevice emulated_hopper() {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  device.description.nvidia_sm = 90;
  device.description.driver = "580.0";
  device.description.compute_units = 8;
  return device;
}

}  // namespace

TEST_CASE("bf16x6 multiplies the extreme floats and a long sum rightly with Hopper emulated", "[slow]") {
  OpenDevice device = emulated_hopper();
  const Family family = with_emulated_nvidia(builtin().at("bf16x6"));
  check_extreme_floats(device, family);
  check_long_sum(device, family);
}

TEST_CASE("the checks at the edges catch a bf16x6 that drops a product, with Hopper emulated", "[slow]") {
  OpenDevice device = emulated_hopper();
  // One build serves all, since the number comes from n.
  const Family family = with_emulated_nvidia(without_product("n % 8"));
  const Kernel kernel(family, builtin().config_of("bf16x6 n0=8"), device.description, DataType::f32);
  Problem problem = std::ranges::min(edge_problems(kernel, {.rhs_constant = false}), {}, &Problem::k);
  for (problem.n = 33; problem.n <= 38; ++problem.n) {
    LaunchPlan plan = make_plan(kernel, problem);
    build_helpers_portably(plan);
    Executor executor(plan, *device.programs, device.queue);
    Fixture::ResultMemory memory;
    const Fault fault = Fixture(problem, device.queue, memory).verify([&](const runtime::Operands& operands) {
      executor.enqueue(operands, nullptr);
    });
    CAPTURE(problem.n);
    CHECK_THAT(fault.value_or("passed"), mentions(problem.n % 8 <= 5 ? "less precise" : "passed"));
  }
}

TEST_CASE("bf16x6 is single precision on a GPU, and is refused without any one of its products", "[gpu]") {
  std::optional<OpenDevice> gpu = OpenDevice::find(CL_DEVICE_TYPE_GPU);
  if (!gpu || gpu->description.nvidia_sm != 90) {
    std::cout << "SKIPPED: there is no Hopper GPU\n";
    return;
  }
  check_extreme_floats(*gpu, builtin().at("bf16x6"));
  check_long_sum(*gpu, builtin().at("bf16x6"));
  const auto check = [&](const Family& family) {
    check_build(Kernel(family, builtin().config_of("bf16x6 n0=8"), gpu->description, DataType::f32), {},
                *gpu->programs);
  };
  CHECK_NOTHROW(check(builtin().at("bf16x6")));
  for (int number = 1; number <= 5; ++number) {
    CHECK_THROWS_WITH(check(without_product(std::to_string(number))), mentions("less precise"));
  }
}

}  // namespace gemmsmith::testing
