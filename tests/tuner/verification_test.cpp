// Verification reaches every path that a selector can send a kernel down.
#include <nlohmann/json.hpp>
#include "core/variables.hpp"
#include "kernels/launch_plan.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/edges.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {
namespace {

/// The kernels that a plan launches, and the places of its temporaries.
std::set<std::string> parts_of(const LaunchPlan& plan) {
  std::set<std::string> parts;
  for (const Launch& launch : plan.launches) parts.insert(launch.kernel);
  for (std::size_t i = 0; i < plan.temporaries.size(); ++i) {
    if (plan.temporaries[i].bytes > 0) parts.insert(std::to_string(i));
  }
  return parts;
}

}  // namespace

TEST_CASE("the checks at the edges keep to both sides of a multiple, whatever the rules") {
  const auto [rule, expected] = GENERATE(table<std::string, std::vector<std::int64_t>>({
      {"1", {191, 192, 193}},
      {"n % 4 == 0", {188, 192, 196}},
      {"n % 64 == 0", {128, 192, 256}},
      {"n <= 64 && n % 8 == 0", {40, 48, 56}},
  }));
  const Family family = toy_family("{}", R"("rules": [")" + rule + R"("],)");
  const Device device = desktop_gpu();
  std::vector<std::int64_t> widths;
  for (const Problem& edge : edge_problems(Kernel(family, family.configure({}), device, DataType::f32), {64, 64, 64})) {
    widths.push_back(edge.n);
  }
  CHECK(widths == expected);
}

TEST_CASE("whatever stages and temporaries a problem needs, some problem at the edges has had just those") {
  Device device = desktop_gpu();
  device.compute_units = GENERATE(2, 132);
  device.nvidia_sm = GENERATE(0, 90);
  Random random(1);
  for (const char* name : {"gemv", "tiled", "mma", "wgmma", "reshaped"}) {
    const Family& family = builtin().at(name);
    const Problem tuned{.m = 16, .n = 4096, .k = 4096, .dtype = DataType::f16};
    const auto is_legal = [&](const Config& config) {
      const Kernel kernel(family, config, device, tuned.dtype);
      return kernel.guard().holds(problem_scope(tuned)) && kernel.compiled_sizes().empty();
    };
    for (int turn = 0; turn < 10 && !family_unsupported_reason(family, device, tuned.dtype); ++turn) {
      const Kernel kernel(family, sample_config(family, random, is_legal).value(), device, tuned.dtype);
      std::set<std::set<std::string>> checked;
      for (const Problem& edge : edge_problems(kernel, tuned)) checked.insert(parts_of(make_plan(kernel, edge)));
      for (const Problem& other : {tuned, Problem{1, 1, 20'000}, Problem{1, 64, 1024}, Problem{16, 8, 8}}) {
        if (!kernel.guard().holds(problem_scope(other))) continue;
        CAPTURE(kernel.config().text, other.text());
        CHECK(checked.contains(
            parts_of(make_plan(kernel, {.m = other.m, .n = other.n, .k = other.k, .dtype = tuned.dtype}))));
      }
    }
  }
}

TEST_CASE("a finalist that is wrong only with transposes or batches that the workload lacks is never chosen") {
  const std::string condition = GENERATE("trans_a and trans_b", "trans_a and not trans_b", "trans_b and not trans_a",
                                         "b > 1", "not rhs_constant");
  const ScriptedTuning tuning(3, fmt::format("'wrong_result' if x == 0 and {} else 100 + 50 * x", condition));
  CHECK(tuning.run().status == 0);
  CHECK(tuning.choices() == std::vector{1});
}

TEST_CASE("a reusable stage that takes what only a call has is refused") {
  Scratch scratch;
  scratch.add("family/toy.cl", "");
  scratch.add("family/manifest.json", fmt::format(R"({{
      "manifest_version": 1, "name": "toy", "dtypes": ["qasymm8"], "parameters": {{}}, "temporaries": {{"t": {{"width": "n"}}}},
      "stages": [{{"kernel": "fold", "sources": ["toy.cl"], "arguments": ["B", "{}", "t"], "global": ["n"], "reusable": true}},
                 {{"kernel": "toy", "sources": ["toy.cl"], "arguments": ["A", "t", "@C"], "global": ["n", "m"]}}]}})",
                                                  GENERATE("bias", "requantization", "zero_points")));
  CHECK_THROWS_WITH(Catalog({scratch / "family"}), mentions("manifest.json: the stage 'fold' is reusable"));
}

}  // namespace gemmsmith::testing
