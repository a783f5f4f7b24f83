#include "heuristics/selector/included.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "core/variables.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith::testing {

TEST_CASE("each included tree says where it came from, and chooses what the present kernels can run") {
  std::set<std::pair<std::string, DataType>> trees;
  REQUIRE_FALSE(included_model().selectors.empty());
  for (const TunedTree& selector : included_model().selectors) {
    INFO(selector.device.name << " in " << name_of(selector.dtype));
    CHECK(trees.emplace(selector.device.name, selector.dtype).second);
    CHECK_THAT(selector.evidence.origin, mentions("gemmsmith tune"));
    Random random(1);
    std::vector<Scope> problems;
    for (const Problem& problem : Domain().draw(200, selector.dtype, selector.device, random)) {
      problems.push_back(problem_scope(problem));
    }
    for (const KernelChoice& choice : selector.tree.choices) {
      const Kernel kernel(builtin().at(choice.config.family), choice.config, selector.device, selector.dtype);
      // The guard may ask for more than the rules: a size that is compiled in, or only verified transposes.
      const Expression rules = kernel.guard();
      CHECK(std::ranges::all_of(
          problems, [&](const Scope& problem) { return rules.holds(problem) || !choice.guard.holds(problem); }));
      CHECK(kernel.work_group() == choice.work_group);
    }
  }
}

// Stale selectors keep working, so only a release needs this.
TEST_CASE("the included selectors were tuned on the code of the present kernels", "[.][release]") {
  for (const FamilyOutline& tuned : included_model().families) {
    const Family& family = builtin().at(tuned.name);
    for (const std::string& revision : tuned.revisions) {
      INFO(family.name << " is at " << family.revision << ", and was tuned at " << revision);
      CHECK((revision == family.revision || family.aliases.contains(revision)));
    }
  }
}

TEST_CASE("the included selectors have bf16 and 4-bit weights, and AVX-512") {
  for (const DataType dtype :
       {DataType::f32, DataType::f16, DataType::bf16, DataType::qasymm8_signed, DataType::f16_q4_0}) {
    CHECK(included_model().selector_for("NVIDIA H200", dtype) != nullptr);
  }
  for (const DataType dtype : {DataType::f32, DataType::f32_q4_0}) {
    CHECK(included_model().selector_for("pthread-skylake-avx512-AMD EPYC", dtype) != nullptr);
  }
}

TEST_CASE("the included selectors answer for every device and data type") {
  std::vector<std::string> names = included_model().device_names();
  names.emplace_back("Unheard of");
  for (const std::string& name : names) {
    for (const DataTypeInfo& each : kDataTypes) {
      const bool is_tuned = included_model().selector_for(name, each.type) != nullptr;
      const Answer answer = Dispatcher(included_model(), name).require({.dtype = each.type});
      CHECK((answer.match == Match::device) == is_tuned);
      CHECK(answer.choice->guard.holds(problem_scope({})));
    }
  }
}

TEST_CASE("without a model, query uses the included selectors and says how well the device matches") {
  const auto [device, match, warning] = GENERATE(table<std::string, std::string, std::string>({
      {"cpu-skylake-avx512-Other", "architecture", "so it gets the tree of pthread-"},
      {"NVIDIA H100 PCIe", "architecture", "so it gets the tree of NVIDIA H200"},
      {"Voodoo", "generic", "so the choice is generic"},
  }));
  const Finished asked = gemmsmith({"query", "--shape", "128x768x768", "--device", device, "--json"});
  CHECK(parse_json(asked.out)[0]["match"] == match);
  CHECK_THAT(asked.err, mentions(warning));
}

TEST_CASE("a Hopper GPU with slow doubles gets the included trees, but for the one that multiplies in doubles") {
  const Dispatcher dispatcher(included_model(), GENERATE("NVIDIA H20", "NVIDIA H800 PCIe"));
  CHECK(dispatcher.require({512, 512, 512}).choice->config.family == "tiled");
  CHECK(dispatcher.require({.dtype = DataType::f16}).match == Match::architecture);
  CHECK(Dispatcher(included_model(), "NVIDIA H100 PCIe").require({512, 512, 512}).choice->config.family != "tiled");
}

TEST_CASE("without a device either, query asks about this machine's") {
  const std::string device = parse_json(output_of({"query", "--shape", "1x1x1", "--json"}))[0]["device"];
  CHECK_THAT(output_of({"devices"}), mentions(device));

  const Scratch no_drivers;
  const Finished asked = run_program({"env", "-u", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS=" + no_drivers / "",
                                      built_program("gemmsmith"), "query", "--shape", "1x1x1"});
  CHECK(asked.status == 2);
  CHECK_THAT(asked.err, mentions("give --device"));
}

TEST_CASE("the example header in the docs is what generate writes") {
  const std::string source = GEMMSMITH_SOURCE_DIR;
  CHECK(output_of({"generate", "--model", source + "/heuristics/selector/included/gpu-f32.model.json", "--out",
                   "/dev/stdout"}) == read_file(source + "/docs/example_selector.hpp"));
}

TEST_CASE("an origin reaches the header as text") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,x\n1,1,1,1\n"), "--db", scratch / "t.db"});
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--origin", "job 7\n#error \\"});
  output_of({"generate", "--model", scratch / "m.json", "--out", scratch / "selector.hpp"});
  CHECK_THAT(read_file(scratch / "selector.hpp"), mentions("Origin: job 7"));
  CHECK(compile_and_run("g++", scratch, "#include \"selector.hpp\"\nint main() {}\n").empty());
}

TEST_CASE("query can turn rhs_constant off, for one shape and for a workload") {
  const auto [flag, shapes] = GENERATE(table<std::string, std::string>({{"--shape", "1x2x3"}, {"--shapes", "edge"}}));
  CHECK(parse_json(output_of({"query", flag, shapes, "--device", "x", "--json"}))[0]["rhs_constant"] == true);
  CHECK(parse_json(output_of(
            {"query", flag, shapes, "--device", "x", "--variable-rhs", "--json"}))[0]["rhs_constant"] == false);
}

}  // namespace gemmsmith::testing
