#include "kernels/manifest.hpp"

#include <nlohmann/json.hpp>

#include "core/variables.hpp"
#include "kernels/kernel.hpp"
#include "kernels/launch_plan.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

FamilyFiles example_files() { return Catalog({GEMMSMITH_SOURCE_DIR "/examples/family"}).at("strips").files; }

/// The example with the value at a JSON pointer replaced.
Family example_with(const std::string& pointer, const std::string& value) {
  FamilyFiles files = example_files();
  Json manifest = parse_json(files.manifest);
  manifest[Json::json_pointer(pointer)] = parse_json(value);
  files.manifest = json_text(manifest);
  return read_manifest(files);
}

}  // namespace

TEST_CASE("a faulty manifest gets an error that names the field") {
  const auto [pointer, value, message] = GENERATE(table<std::string, std::string, std::string>({
      {"/manifest_version", "2", "manifest_version: this gemmsmith reads versions up to 1"},
      {"/name", R"("my kernel")", "name: a name consists of"},
      {"/dtypes/0", R"("f64")", "dtypes[0]: unknown data type 'f64'"},
      {"/rule", "[]", "rule: unknown field"},
      {"/parameters/ROWS/values", "[]", "parameters.ROWS.values: expected at least one entry"},
      {"/parameters/ROWS/values/1", "1.5", "parameters.ROWS.values[1]: expected a whole number"},
      {"/parameters/ROWS/values/1", "1", "parameters.ROWS.values[1]: listed twice"},
      {"/parameters/ROWS/when", R"("is_cpu")", "parameters.ROWS.when: 'is_cpu' is not known yet"},
      {"/let", R"({"ROWS": 1})", "let.ROWS: this name already has a meaning"},

      {"/rules/0", R"("m % ROW == 0")", "rules[0]: unknown name 'ROW'"},
      {"/rules/0", R"("m %")", "rules[0]: expected a number or a name at column 4"},
      {"/starts", R"([{"parameters": {"rows": 4}}])", "starts[0].parameters.rows: not a parameter"},
      {"/stages/0/sources/0", R"("missing.cl")", "stages[0].sources[0]: the source file missing.cl is missing"},
      {"/stages/0/defines", R"({"X -w": 1})", "stages[0].defines.X -w: a name consists of"},
      {"/stages/0/arguments/2", R"("D")", "stages[0].arguments[2]: unknown name 'D'"},
      {"/stages/0/arguments/2", R"("B")", "stages: no stage has the argument"},
      {"/stages/0/global", "[1, 1, 1, 1]", "stages[0].global: expected at most three sizes"},
      {"/stages/0/local/0", R"("n")", "stages[0].local[0]: 'n' is not known yet"},
      {"/stages/0/reusable", "true", "stages[0].reusable: the stage is left out of the timing"},
      {"/stages/0/reusable", R"("yes")", "stages[0].reusable: expected true or false"},
  }));
  CHECK_THROWS_WITH(example_with(pointer, value), mentions(message));
}

TEST_CASE("a manifest's errors name its file") {
  Scratch scratch;
  const std::string path = scratch.add("mine/manifest.json", "{\n  \"name\": \"x\",\n}");
  CHECK_THROWS_WITH(Catalog({scratch / "mine"}), mentions(path) && mentions("line 3"));
  CHECK_THROWS_WITH(Catalog({scratch / "none"}), mentions("not a folder"));
}

TEST_CASE("the revision follows the code and not the value lists") {
  const std::string original = read_manifest(example_files()).revision;
  CHECK(example_with("/parameters/ROWS/values", "[1, 2, 4, 8, 16]").revision == original);
  CHECK(example_with("/hints", R"(["ROWS <= m"])").revision == original);
  CHECK(example_with("/stages/0/global/0", R"("n + 1")").revision != original);

  FamilyFiles files = example_files();
  std::string& source = files.sources.at("strips.cl");
  source = "\xEF\xBB\xBF" + source.insert(source.find('\n'), "\r");
  CHECK(read_manifest(files).revision == original);
  source.insert(source.find("__kernel"), "/* A licence. */\n").append("// edited");
  CHECK(read_manifest(files).revision == original);
  source.replace(source.find("+="), 2, "-=");
  CHECK(read_manifest(files).revision != original);
}

TEST_CASE("a parameter may shadow a built-in name, whose own meaning stays as it was") {
  const std::string name = GENERATE("vector_width", "nvidia_sm", "cl_khr_fp16", "b", "trans_a", "lda", "alpha");
  std::string manifest = R"({
      "manifest_version": 1, "name": "toy", "dtypes": ["f32"],
      "parameters": {"$": {"values": [5, 7]}, "more": {"when": "$ == 7", "values": [1, 2]}},
      "rules": ["$ > 4 && m % $ == 0"],
      "stages": [{"kernel": "toy", "sources": ["toy.cl"], "arguments": ["$", "@A", "@C"], "global": ["n", "m / $"]}]})";
  for (std::size_t at = 0; (at = manifest.find('$')) != std::string::npos;) manifest.replace(at, 1, name);
  const Family family = read_manifest({manifest, {{"toy.cl", ""}}});
  const Device device = desktop_gpu();
  CHECK_FALSE(family_unsupported_reason(family, device, DataType::f32, problem_scope({})).has_value());
  CHECK(family.configure({5, 2}).text == "toy " + name + "=5");

  const Kernel kernel(family, parse_config("toy " + name + "=7 more=2"), device, DataType::f32);
  CHECK(kernel.guard().text() == "m % 7 == 0 && b == 1 && !trans_a && !trans_b");
  const Launch launch = make_plan(kernel, {14, 3, 9}).launches.at(0);
  CHECK_THAT(launch.program.options, mentions("-DNVIDIA_SM=0 -D" + name + "=7 -Dmore=2"));
  CHECK(launch.grid == Extent{3, 2, 1});
  CHECK(std::get<PlannedNumbers>(launch.arguments.at(0)).values[0] == 7);
  CHECK(std::get<PlannedNumbers>(launch.arguments.at(2)).values == std::array<std::int64_t, 4>{0, 9, 126});
  CHECK(std::get<Operand>(launch.arguments.at(5)) == Operand::alpha);
}

TEST_CASE("a user's family is tunable, unless it replaces one that is not") {
  Catalog catalog;
  catalog.add(example_files());
  catalog.add(example_with("/name", R"("clblast_stock")").files);
  CHECK(catalog.at("strips").role == Role::tunable);
  CHECK(catalog.at("clblast_stock").role == Role::baseline);
}

TEST_CASE("what the kernels are never told becomes a rule, even if a hint mentions it") {
  const Family family = example_with("/hints", R"(["!trans_a && b < 9"])");
  const Device device = desktop_gpu();
  CHECK(Kernel(family, family.configure({4, 16}), device, DataType::f32).guard().text() ==
        "m % 4 == 0 && b == 1 && !trans_a && !trans_b");
}

TEST_CASE("a parameter that does not apply is left out of a configuration") {
  const Family family = toy_family(R"({"split": {"values": [0, 1]}, "parts": {"when": "split", "values": [2, 4]}})");
  CHECK(family.configure({1, 4}).text == "toy split=1 parts=4");
  CHECK(family.configure({0, 4}).text == "toy split=0");
  CHECK(family.values_of(family.configure({0, 4})) == std::vector<std::int64_t>{0, 2});
  CHECK_THROWS_WITH(family.values_of(make_config("toy", {{"split", 1}})), mentions("no value for parts"));
}

TEST_CASE("CLBlast's second kernel is not offered for batches") {
  const Family& family = builtin().at("clblast");
  const Device device = desktop_gpu();
  const Kernel kernel(family, family.starts.back().config, device, DataType::f32);
  REQUIRE(value_in(kernel.config(), "GEMMK") == 1);
  CHECK(kernel.guard().text() == "b == 1");
}

TEST_CASE("the built-in starting points are legal where they apply") {
  Device cpu = desktop_gpu();
  cpu.type = "cpu";
  cpu.vector_width = 16;
  for (Device device : {desktop_gpu(), cpu}) {
    device.extensions.insert("cl_arm_matrix_multiply");
    device.nvidia_sm = 90;
    device.driver = "580.1";
    for (const auto& [name, family] : builtin().all()) {
      for (const Start& start : family.starts) {
        const Kernel kernel(family, start.config, device, *family.dtypes.begin());
        INFO(start.config.text << " on a " << device.type);
        if (start.when.holds(kernel.scope())) CHECK_FALSE(kernel.unsupported_reason().has_value());
      }
    }
  }
}

}  // namespace gemmsmith::testing
