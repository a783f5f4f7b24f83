// .mlgo files that people wrote, read as models.

#include "acl/mlgo_model.hpp"

#include <nlohmann/json.hpp>
#include <regex>

#include "heuristics/selector/dispatch.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/mlgo.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::string one_leaf(const std::string& kernel, const std::string& values, const std::string& gpu = "g710",
                     const std::string& type = "f32") {
  return mlgo_with({{"gemm-type", "l, 0, gemm-type, " + kernel},
                    {"gemm-config-" + kernel, fmt::format("l, 0, gemm-config-{}, {}", kernel, values)}},
                   gpu, type);
}

/// K0 is 4 where the test holds, and else 8.
std::string one_test(const std::string& feature, const std::string& op, const std::string& threshold) {
  return mlgo_with(
      {{"gemm-type", "l, 0, gemm-type, reshaped-only-rhs"},
       {"gemm-config-reshaped-only-rhs", fmt::format("b, 0, var, {}, {}, num, {}, 1, 2\n"
                                                     "l, 1, gemm-config-reshaped-only-rhs, [1,4,4,1,0,1,0]\n"
                                                     "l, 2, gemm-config-reshaped-only-rhs, [1,4,8,1,0,1,0]",
                                                     feature, op, threshold)}});
}

Config choice_in(const Model& model, const Problem& problem) {
  const Tree& tree = model.selectors.front().tree;
  return tree.choices[tree.select(problem)].config;
}

}  // namespace

TEST_CASE("each test of an mlgo file means what it does in the library's single precision") {
  using Value = float (*)(float m, float n, float k, float b);
  const std::map<std::string, Value> features{
      {"m", [](float m, float, float, float) { return m; }},
      {"b", [](float, float, float, float b) { return b; }},
      {"r_mn", [](float m, float n, float, float) { return m / n; }},
      {"r_mk", [](float m, float, float k, float) { return m / k; }},
      {"r_nk", [](float, float n, float k, float) { return n / k; }},
      {"r_mnk", [](float m, float n, float k, float) { return m * k / n; }},
      {"workload", [](float m, float n, float, float b) { return m * n * b / 20; }}};
  std::mt19937_64 random(1);
  for (const auto& [feature, value_of] : features) {
    for (const std::string threshold : {"0.0", "0.1", ".75", "2.", "2.5", "7.3", "99999999999.0"}) {
      const std::array<std::string, 5> ops{"<=", "<", ">=", ">", "=="};
      for (std::size_t op = 0; op < ops.size(); ++op) {
        const Model model = model_from_mlgo(one_test(feature, ops.at(op), threshold));
        for (int tries = 0; tries < 60; ++tries) {
          const Problem p{random_size(random, 40), random_size(random, 40), random_size(random, 40),
                          random_size(random, 4)};
          const float x = value_of(static_cast<float>(p.m), static_cast<float>(p.n), static_cast<float>(p.k),
                                   static_cast<float>(p.b));
          const float t = std::stof(threshold);
          const std::array holds{x <= t, x<t, x >= t, x> t, std::abs(x - t) < 1e-4F};
          if ((value_in(choice_in(model, p), "k0") == 4) != holds.at(op)) {
            FAIL(feature << ops.at(op) << threshold << " on " << p.text());
          }
        }
      }
    }
  }
}

TEST_CASE("a model from an mlgo file names what the library would build, clamps included") {
  const Model only_rhs = model_from_mlgo(one_leaf("reshaped-only-rhs", "[4,8,4,16,1,1,0]"));
  const Model reshaped = model_from_mlgo(one_leaf("reshaped", "[4,8,4,5,1,0,1,1,0]"));
  for (std::int64_t m = 1; m < 30; ++m) {
    CHECK(value_in(choice_in(only_rhs, {m, 999}), "m0") == std::min<std::int64_t>(m, 4));
    CHECK(value_in(choice_in(reshaped, {m, 999}), "v0") == std::clamp<std::int64_t>(m / 4, 1, 5));
  }
  CHECK(Dispatcher(only_rhs, "Mali-G610").select({}).match == Match::generic);
  CHECK(value_in(choice_in(only_rhs, {9, 127}), "h0") == 0);
  CHECK(choice_in(only_rhs, {9, 128}).text ==
        "acl_reshaped_only_rhs m0=4 n0=8 k0=4 h0=16 interleave_rhs=1 transpose_rhs=1 export_to_image=0");
  CHECK(choice_in(model_from_mlgo(one_leaf("native", "[2,4,8]", "g76", "qasymm8")), {9}).text ==
        "acl_native m0=2 n0=4 k0=8");
}

TEST_CASE("a leaf that the library would ignore gets a warning, and what the library would take instead") {
  const auto [file, choice, warning] = GENERATE(table<std::string, std::string, std::string>({
      {one_leaf("reshaped-only-rhs", "[4,5,4,1,0,0,0]"), "acl_stock", "line 13: there is no kernel"},
      {one_leaf("reshaped", "[4,4,4,1,1,0,0,1,0]", "g710", "qasymm8"), "acl_stock", "ignores reshaped in qasymm8"},
      {mlgo_with({{"gemm-type", "l, 0, gemm-type, reshaped"}}), "acl_stock", "line 9: there is no tree"},
      {mlgo_with({{"gemm-type", "l, 0, gemm-type, native"},
                  {"gemm-config-reshaped-only-rhs", "l, 0, gemm-config-reshaped-only-rhs, [3,2,2,1,0,0,0]"}}),
       "acl_reshaped_only_rhs m0=3 n0=2", "line 10: the library ignores native in f32"},
  }));
  const Model model = model_from_mlgo(file);
  CHECK_THAT(choice_in(model, {64, 64, 64}).text, mentions(choice));
  CHECK_THAT(fmt::to_string(fmt::join(model.warnings, "\n")), mentions(warning));
}

TEST_CASE("a fault in an mlgo file is named with its line") {
  const std::string good = one_test("m", "<=", "4.0");
  const auto changed = [&](const std::string& from, const std::string& to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {changed("4.0", "4"), "line 13: expected a number with a decimal point"},
           {changed("4.0", "-4.0"), "line 13: expected a number such as 4.0, and not '-4.0'"},
           {changed("var, m", "var, M"), "line 13: expected m or n"},
           {changed("1, 2\n", "1, 1\n"), "line 13: node 1 is missing, or is reached twice"},
           {changed("1, 2\n", "0, 2\n"), "line 13: node 0 is missing, or is reached twice"},
           {changed("l, 2,", "l, 1,"), "line 15: there is already a node 1"},
           {changed("[1,4,8,1,0,1,0]", "[1,4,8]"), "line 15: expected 7 values, and not 3"},
           {changed("g710", "G710"), "line 6: the library calls this GPU 'g710'"},
           {changed("g710", "g999"), "line 6: Arm Compute Library has no GPU 'g999'"},
           {changed("f32", "bf16"), "line 6: expected f32 or f16 or qasymm8"},
           {changed("1, g710", "0, g710"), "line 7: an earlier entry has this number"},
           {changed("0, g710", "0, g76"), "has no gemm-type tree for g710 in f32"},
           {good.substr(0, good.rfind("<heuristic,")), "expected <heuristic, 1>, and not the end of the file"},
           {good + "# mine\n", "line 17: expected the end of the file"},
           {"\xEF\xBB\xBF" + good, "line 1: the library rejects a file that starts with a byte order mark"},
           {"", "line 1: expected <header>"}}) {
    CHECK_THROWS_WITH(model_from_mlgo(file), mentions(message));
  }
}

TEST_CASE("every command that takes a model takes an mlgo file, under the library's names for devices") {
  Scratch scratch;
  const std::string file =
      scratch.add("mine.txt", std::regex_replace(one_leaf("reshaped-only-rhs", "[1,4,4,1,0,1,0]", "valhall", "f16"),
                                                 std::regex("\n"), " \r\n"));
  const auto match_for = [&](const std::string& model, const std::string& device, const std::string& dtype) {
    return parse_json(output_of(
        {"query", "--model", model, "--shape", "8x8x8", "--dtype", dtype, "--device", device, "--json"}))[0]["match"];
  };
  CHECK(match_for(file, "Mali-LODX r0p0", "f16") == "device");
  CHECK(match_for(file, "Mali-LODX r0p0", "f16_acc16") == "device");
  CHECK(match_for(file, "Mali-G610 r0p0", "f16") == "generic");
  const std::string newer = scratch.add("new.mlgo", one_leaf("reshaped-only-rhs", "[1,4,8,1,0,1,0]", "5th Gen", "f16"));
  CHECK(match_for(newer, "Mali-G925-Immortalis MC12", "f16") == "device");

  output_of({"generate", "--model", file, "--out", scratch / "selector.hpp"});
  CHECK(compile_and_run("g++", scratch, "#include \"selector.hpp\"\nint main() {}\n").empty());
  output_of({"generate", "--model", file, "--format", "acl", "--out", scratch / "acl.h"});
  CHECK_THAT(read_file(scratch / "acl.h"), mentions("Origin: an .mlgo file") && mentions("(m, n, 1, 4, 4, 1, 1,"));

  output_of({"import", "--db", scratch / "t.db",
             scratch.add("t.csv",
                         "m,n,k,dtype,family,m0,n0,k0,h0,interleave_rhs,transpose_rhs,export_to_image,time_us\n"
                         "8,8,8,f16_acc16,acl_reshaped_only_rhs,1,4,4,1,0,1,0,10\n"
                         "8,8,8,f16_acc16,acl_reshaped_only_rhs,1,4,8,1,0,1,0,20\n")});
  output_of({"report", "--model", file, "--db", scratch / "t.db", "--out", scratch / "report.html"});
  const Finished compared = gemmsmith({"compare", file, newer, "--db", scratch / "t.db", "--json"});
  CHECK(parse_json(compared.out)["comparisons"][0]["ratio"].get<double>() == Approx(2));
}

}  // namespace gemmsmith::testing
