// Selectors for an engine's own kernels, from tables: what they hold, and how they change when they are made again.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::string own_case(const std::string& name) {
  return fmt::format("{}/tests/cases/own_kernels/{}", GEMMSMITH_SOURCE_DIR, name);
}

/// Imports a table into `name`.db, and fits `name`.json.
Finished import_and_fit(Scratch& scratch, const std::string& table, const std::string& name,
                        std::vector<std::string> for_import = {}, std::vector<std::string> for_fit = {}) {
  for_import.insert(for_import.begin(), {"import", table, "--db", scratch / (name + ".db"), "--device", "board"});
  for_fit.insert(for_fit.begin(), {"fit", "--db", scratch / (name + ".db"), "--out", scratch / (name + ".json")});
  output_of(for_import);
  return gemmsmith(for_fit);
}

/// On 1000 drawn shapes; empty where there is none.
std::vector<Config> choices_in(const std::string& model_file) {
  const Tree tree = read_model(model_file).selectors.at(0).tree;
  std::vector<Config> configs;
  for (const Shape& shape : random_shapes(1000, 3)) {
    configs.push_back(tree.choices[tree.select({shape.problem.m, shape.problem.n, shape.problem.k})].config);
  }
  return configs;
}

constexpr const char* kTunerCache = R"({
"device_name": "Some GPU", "kernel_name": "gemm", "problem_size": [64, 32, 16], "tune_params_keys": ["x", "y"],
"cache": {
"1,2": {"x": 1, "y": 2, "time": 0.5, "times": [0.5, 0.5]},
"2,2": {"x": 2, "y": 2, "time": "CompilationFailedConfig"},
"4,2": {"x": 4, "y": 2, "time": 0.25, "times": [0.25, 0.25]})";

}  // namespace

TEST_CASE("a table's rules keep its choices legal, and without them its gaps get a warning") {
  Scratch scratch;
  CHECK_THAT(import_and_fit(scratch, own_case("needs_divisible_n.csv"), "bare").err,
             mentions("pattern") && mentions("n % "));
  std::filesystem::create_directory(scratch / "ukernel");
  scratch.add("ukernel/manifest.json",
              R"({"manifest_version": 1, "name": "ukernel", "external": true, "dtypes": ["f32"],
      "parameters": {"mr": {"values": [1]}, "nr": {"values": [8]}, "kc": {"values": [16]}, "nc": {"values": [64]}},
      "rules": ["n % nr == 0"]})");
  CHECK_THAT(
      import_and_fit(scratch, own_case("needs_divisible_n.csv"), "ruled", {"--family-dir", scratch / "ukernel"}).err,
      !mentions("pattern"));
  const std::vector<Shape> shapes = random_shapes(1000, 3);
  const std::vector<Config> configs = choices_in(scratch / "ruled.json");
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    REQUIRE((configs[i].text.empty() ? shapes[i].problem.n % 8 != 0
                                     : shapes[i].problem.n % value_in(configs[i], "nr") == 0));
  }
  const auto query = [&](const char* model) {
    return parse_json(output_of({"query", "--model", scratch / model, "--shape", "4x7x64", "--json"}));
  };
  CHECK_THAT(json_text(query("ruled.json")), mentions(R"("match":"none")") && mentions(R"("config":"")"));
  CHECK_THAT(output_of({"generate", "--model", scratch / "ruled.json", "--out", "-"}), !mentions("native"));

  output_of(
      {"fit", "--db", scratch / "ruled.db", "--out", scratch / "named.json", "--fallback", "native m0=2 n0=4 k0=4"});
  CHECK_THAT(json_text(query("named.json")), mentions("native m0=2"));
  check_refusal({"fit", "--db", scratch / "ruled.db", "--out", scratch / "bad.json", "--fallback", "other x=1"},
                "the timings have no 'other x=1'");
}

TEST_CASE("where a leaf's choice is illegal, the best tuned one that is legal comes before an untuned one") {
  Scratch scratch;
  REQUIRE(import_and_fit(scratch, own_case("three_families.csv"), "three").status == 0);
  CHECK_THAT(output_of({"query", "--model", scratch / "three.json", "--shape", "32x2048x2048"}), !mentions("native"));
}

TEST_CASE("compare lists the regions whose choice changed, and fails on one that became untimed") {
  Scratch scratch;
  output_of({"import", own_case("three_families.csv"), "--db", scratch / "t.db"});
  const auto compare = [&](const char* after) {
    return gemmsmith({"compare", own_case("before.model.json"), own_case(after), "--db", scratch / "t.db"});
  };
  const Finished changed = compare("after.model.json");
  CHECK(changed.status == 1);
  CHECK_THAT(changed.out, mentions("The choice changed in") && mentions("untimed") && mentions("-> native"));
  const Finished same = compare("before.model.json");
  CHECK(same.status == 0);
  CHECK_THAT(same.out, !mentions("The choice changed"));
}

TEST_CASE("a previous tree stays through noise, and gives way to a real gain") {
  Scratch scratch;
  const std::vector<std::string> previous{"--previous", scratch / "first.json"};
  REQUIRE(import_and_fit(scratch, own_case("jitter1.csv"), "first").status == 0);
  REQUIRE(import_and_fit(scratch, own_case("jitter2.csv"), "second", {}, previous).status == 0);
  const std::vector<Config> first = choices_in(scratch / "first.json");
  const std::vector<Config> second = choices_in(scratch / "second.json");
  int same = 0;
  for (std::size_t i = 0; i < first.size(); ++i) same += first[i].text == second[i].text ? 1 : 0;
  CHECK(same >= 950);

  std::string table = read_file(own_case("jitter2.csv"));
  for (const Record& row : records_of(table)) {
    if (row.at("mr") + row.at("nr") + row.at("kc") + row.at("nc") != "181664") continue;
    table += fmt::format("{},{},{},ukernel,99,8,16,64,{}\n", row.at("m"), row.at("n"), row.at("k"),
                         row.at("m") == "1" ? "0.1" : "1e7");
  }
  REQUIRE(import_and_fit(scratch, scratch.add("better.csv", table), "third", {}, previous).status == 0);
  CHECK_THAT(output_of({"query", "--model", scratch / "third.json", "--shape", "1x512x512"}), mentions("mr=99"));
}

TEST_CASE("a cache of Kernel Tuner imports, also after an interrupted run") {
  Scratch scratch;
  const std::string ending = GENERATE("}\n}", ",", ",\n\"8,2\": {\"x\": 8, \"y");
  output_of({"import", scratch.add("cache.json", kTunerCache + ending), "--db", scratch / "t.db"});
  std::vector<std::string> rows;
  for (const Record& row : exported(scratch / "t.db")) {
    rows.push_back(fmt::format("{} {}x{}x{} {} {} {}", row.at("device"), row.at("m"), row.at("n"), row.at("k"),
                               row.at("config"), row.at("status"), row.at("time_us")));
  }
  CHECK(rows == std::vector<std::string>{"Some GPU 64x32x16 gemm x=1 y=2 ok 500",
                                         "Some GPU 64x32x16 gemm x=2 y=2 build_failed ",
                                         "Some GPU 64x32x16 gemm x=4 y=2 ok 250"});
  std::string flat = kTunerCache + ending;
  flat.replace(flat.find(", 16]"), 5, "]");
  check_refusal({"import", scratch.add("flat.json", flat), "--db", scratch / "u.db"}, "give --shape");
}

TEST_CASE("Arm's source says that only a constant B was tuned, and which tests are rules") {
  Scratch scratch;
  const std::string table = scratch.add("t.csv",
                                        "m,n,k,config,time_us\n8,64,64,acl_native m0=4 n0=4 k0=4,1\n"
                                        "8,64,64,acl_native m0=1 n0=4 k0=4,2\n1,64,64,acl_native m0=1 n0=4 k0=4,1\n");
  REQUIRE(import_and_fit(scratch, table, "acl", {}, {"--for", "acl"}).status == 0);
  const Finished source = gemmsmith({"generate", "--model", scratch / "acl.json", "--format", "acl", "--out", "-"});
  CHECK_THAT(source.err, mentions("ignores is_rhs_constant"));
  CHECK_THAT(source.out, mentions("// Only a constant B was timed") && mentions("if (m <= 3) // a rule of a kernel"));
  check_refusal({"generate", "--model", scratch / "acl.json", "--format", "acl-matmul", "--out", "-"},
                "CLMatMul cannot run");
}

TEST_CASE("CLMatMul's tables have a row for each timed shape, and a fallback for an image") {
  Scratch scratch;
  const std::string table = scratch.add("t.csv",
                                        "m,n,k,b,family,m0,n0,k0,export_to_image,time_us\n"
                                        "1,64,32,12,acl_matmul,1,2,8,0,1\n1,64,32,12,acl_matmul,4,4,4,1,2\n99,64,32,12,"
                                        "acl_matmul,1,2,8,0,9\n99,64,32,12,acl_matmul,4,4,4,1,3\n");
  REQUIRE(import_and_fit(scratch, table, "matmul").status == 0);
  const Finished tables = gemmsmith({"generate", "--model", scratch / "matmul.json", "--format", "acl-matmul",
                                     "--mlgo-target", "g710", "--out", "-"});
  CHECK_THAT(tables.out, mentions("configure_G710_f32(") && mentions("{1, 64, 32, 12, 1, 2, 8, 0}") &&
                             mentions("{99, 64, 32, 12, 4, 4, 4, 1}") && mentions("{99, 64, 32, 12, 4, 4, 4, 0}") &&
                             mentions("select_info("));
  CHECK_THAT(tables.err, mentions("no timings for the tables nt_t, t_nt, t_t"));
  check_refusal({"generate", "--model", scratch / "matmul.json", "--format", "acl", "--out", "-"},
                "use --format acl-matmul");
}

}  // namespace gemmsmith::testing
