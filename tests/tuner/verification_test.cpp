// Verification reaches every path that a selector can send a kernel down.
#include <nlohmann/json.hpp>
#include "core/variables.hpp"
#include "heuristics/fit/verified_problems.hpp"
#include "heuristics/selector/model_file.hpp"
#include "kernels/edges.hpp"
#include "kernels/launch_plan.hpp"
#include "kernels/manifest.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {
namespace {

/// The family's kernels that a problem launches, and the places of its temporaries.
std::set<std::string> parts_of(const Kernel& kernel, const Problem& problem) {
  const LaunchPlan plan = make_plan(kernel, problem, {}, WeightStorage::in_place);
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
    if (edge.k > 8) widths.push_back(edge.n);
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
      for (const Problem& edge : edge_problems(kernel, tuned)) checked.insert(parts_of(kernel, edge));
      for (const Problem& other : {tuned, Problem{1, 1, 20'000}, Problem{1, 64, 1024}, Problem{16, 8, 8}}) {
        if (!kernel.guard().holds(problem_scope(other))) continue;
        CAPTURE(kernel.config().text, other.text());
        CHECK(checked.contains(parts_of(kernel, {.m = other.m, .n = other.n, .k = other.k, .dtype = tuned.dtype})));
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

TEST_CASE("whatever a tree can return for transposes or batches has passed their checks, under any later limits") {
  std::string shapes;
  for (int x = 0; x < 14; ++x) shapes += fmt::format("{},64,64\n", 1 << x);
  const std::string flag = GENERATE("trans_b", "b > 1");
  const ScriptedTuning tuning(
      14, fmt::format("'wrong_result' if x % 3 == 0 and ({}) else 100 + 50 * abs(m.bit_length() - 1 - x)", flag),
      shapes);
  // On a CPU, only the choices of a tree with the usual limits are checked.
  write_file(tuning / "device.json", R"({"vendor": "Test", "name": "Scripted", "driver": "1", "type": "cpu"})");
  REQUIRE(tuning.run().status == 0);
  write_file(tuning / "export.csv", output_of({"export", "--db", tuning.database()}));
  output_of({"import", tuning / "export.csv", "--db", tuning / "imported.db"});
  output_of({"merge", tuning.database(), "--db", tuning / "merged.db"});
  for (const std::string& database : {tuning.database(), tuning / "imported.db", tuning / "merged.db"}) {
    output_of({"fit", "--db", database, "--out", tuning / "model.json", "--max-kernels", "14"});
    const Tree tree = read_model(tuning / "model.json").selectors.at(0).tree;
    CHECK(tree.choices.size() > 8);
    CHECK(std::ranges::count_if(tree.choices, &KernelChoice::is_always_legal) >= 8);
    for (std::int64_t m = 1; m <= 1 << 13; m *= 2) {
      const Problem problem{.m = m, .n = 64, .k = 64, .b = flag == "trans_b" ? 1 : 2, .trans_b = flag == "trans_b"};
      CHECK(value_in(tree.choices[tree.select(problem)].config, "x") % 3 != 0);
    }
  }
}

TEST_CASE("a configuration is held to just the problems that it was verified on") {
  Random random(GENERATE(range(0U, 40U)));
  const auto drawn = [&] {
    const auto bits = random();
    return Problem{.b = (bits & 1) != 0 ? 2 : 1,
                   .trans_a = (bits & 2) != 0,
                   .trans_b = (bits & 4) != 0,
                   .rhs_constant = (bits & 8) != 0};
  };
  const std::vector<Shape> shapes{{drawn()}};
  const TransposeSet checked(random());
  const Expression verified = verified_problems(shapes, {{Cell::State::timed}}, checked, Expression(1));
  for (int turn = 0; turn < 50; ++turn) {
    const Problem problem = drawn();
    Problem in_as_many_batches = problem;
    in_as_many_batches.b = std::max(problem.b, shapes[0].problem.b);
    CAPTURE(verified.text(), problem.text());
    CHECK(verified.holds(problem_scope(problem)) ==
          (checked[place_of_transposes(problem)] || in_as_many_batches == shapes[0].problem));
  }
}

TEST_CASE("a later tuning tries again where memory was short") {
  ScriptedTuning tuning(3, "'unsupported' if x == 0 and m == 8 and op == 'measure' else 100 + 50 * x",
                        "4,64,64\n8,64,64\n16,64,64\n");
  REQUIRE(tuning.run().status == 0);
  CHECK(tuning.choices() == std::vector{0, 1, 0});
  tuning.behave("100 + 50 * x");
  REQUIRE(tuning.run({"--max-measurements", "1"}).status == 0);
  CHECK(tuning.choices() == std::vector{0, 0, 0});
}

TEST_CASE("a tuning finds a family that takes a beta and ignores it") {
  Scratch scratch;
  scratch.add("family/k.cl", R"cl(
      __kernel void k(__global float* a, __global float* b, __global float* c, int n, int depth, float alpha, float beta) {
        const int column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (int i = 0; i < depth; ++i) sum += a[row * depth + i] * b[i * n + column];
        c[row * n + column] = alpha * sum;
      })cl");
  scratch.add("family/manifest.json", R"({"manifest_version": 1, "name": "no_beta", "dtypes": ["f32"], "stages": [{
      "kernel": "k", "sources": ["k.cl"], "arguments": ["A", "B", "C", "n", "k", "alpha", "beta"], "global": ["n", "m"], "local": [1]}]})");
  const Finished finished =
      gemmsmith({"tune", "--shapes", scratch.add("s.csv", "4,4,4\n"), "--db", scratch / "t.db", "--family-dir",
                 scratch / "family", "--family", "no_beta", "--device", cpu_device(), "--no-baseline"});
  CHECK_THAT(finished.err, mentions("wrong_result: alpha or beta is applied wrongly"));
}

TEST_CASE("the cold copies of a B that is read both packed and as it is have room for both") {
  const Family family = read_manifest(
      {R"({"manifest_version": 1, "name": "peek", "dtypes": ["f32"], "temporaries": {"first": {"width": "n"}},
      "stages": [{"kernel": "keep", "sources": ["k.cl"], "arguments": ["B", "first"], "global": ["n"], "reusable": true},
                 {"kernel": "mm", "sources": ["k.cl"], "arguments": ["A", "B", "C", "first"], "global": ["n", "m"]}]})",
       {{"k.cl", ""}}});
  const Device device = desktop_gpu();
  CHECK(
      memory_need(make_plan(Kernel(family, family.configure({}), device, DataType::f32), {1, 16, 131072})).rhs_copy() ==
      std::int64_t{4} * 16 * (131072 + 1));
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
