// Kernels as engines have them, which a manifest alone must be able to launch. Each is verified on the CPU.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "heuristics/selector/model_file.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

/// `top` and `stage` are more members of the manifest and of its one stage, whose kernel is `found`.
std::string found_family(Scratch& scratch, const std::string& source, const std::string& top,
                         const std::string& stage) {
  std::filesystem::create_directory(scratch / "found");
  scratch.add("found/found.cl", source);
  scratch.add("found/manifest.json", fmt::format(R"({{"manifest_version": 1, "name": "found", "dtypes": ["f32"],
      "parameters": {{"BK": {{"values": [4, 8]}}}}, {} "stages": [{{"kernel": "found", "sources": ["found.cl"], {}}}]}})",
                                                 top, stage));
  return scratch / "found";
}

/// All that `time` prints.
std::string time_found(const std::string& folder, std::vector<std::string> shape) {
  shape.insert(shape.begin(), {"time", "--device", cpu_device(), "--cache", "warm", "--family-dir", folder, "--kernel",
                               "found BK=8", "--shape"});
  const Finished finished = gemmsmith(shape);
  return (finished.status == 0 ? "passed " : "") + finished.out + finished.err;
}

std::string case_folder(const std::string& name) {
  return fmt::format("{}/tests/cases/own_kernels/{}", GEMMSMITH_SOURCE_DIR, name);
}

}  // namespace

TEST_CASE("texts, conditional macros, options, vectors and rules on layouts are a line each") {
  Scratch scratch;
  const std::string folder = found_family(
      scratch, R"(
    kernel void found(global const FLOAT* a, global const FLOAT* b, global FLOAT* c, int4 s, float one, global float* none, local float* room) {
      const int j = get_global_id(0), i = get_global_id(1);
      if (j >= s.x || none != 0 || sizeof(VECTOR) != 32) return;
      FLOAT sum = FROM_OPTION;
      for (int p = 0; p < s.y; ++p) {
    #ifdef TURNED
        sum += TIMES(a[i * s.z + p], b[j * s.w + p]);
    #else
        sum += TIMES(a[i * s.z + p], b[p * s.w + j]);
    #endif
      }
      c[i * s.x + j] = one * sum;
    })",
      R"("rules": ["lda % 4 == 0"],)",
      R"j("defines": {"FLOAT": "float", "TURNED": {"when": "trans_b"}, "VECTOR": {"text": "float${BK}"}, "TIMES(x, y)": {"text": "x * y"}},
       "options": "-DFROM_OPTION=0", "global": ["n", "m"], "local": [4],
       "arguments": ["A", "B", "C", {"int4": ["n", "k", "lda", "ldb"]}, {"float": 1}, null, {"local": "4 * BK"}])j");
  CHECK_THAT(time_found(folder, {"5x7x12"}), mentions("passed"));
  CHECK_THAT(time_found(folder, {"5x7x12", "--trans-b"}), mentions("passed"));
  CHECK_THAT(time_found(folder, {"5x7x13"}), !mentions("passed") && mentions("lda % 4 == 0"));
}

TEST_CASE("a kernel gets its operands padded and turned, and its column-major C is cropped") {
  Scratch scratch;
  const std::string folder = found_family(
      scratch, R"(
    kernel void found(global const float* a, global const float* b, global float* c, int m, int n, int k) {
      const int i = get_global_id(0), j = get_global_id(1);
      float sum = 0;
      for (int p = 0; p < k; ++p) sum += a[p * m + i] * b[p * n + j];
      c[j * m + i] = sum;
    })",
      R"j("let": {"M": "round_up(m, 4)", "N": "round_up(n, 2)", "K": "round_up(k, BK)"},
      "layouts": {"A": {"transposed": true, "m": "M", "k": "K"}, "B": {"k": "K", "n": "N"}, "C": {"transposed": true, "m": "M", "n": "N"}},)j",
      R"("arguments": ["A", "B", "C", "M", "N", "K"], "global": ["M", "N"], "local": [4, 2], "local_is_fixed": true)");
  CHECK_THAT(time_found(folder, {"5x7x13"}), mentions("passed"));
  CHECK_THAT(time_found(folder, {"5x7x13", "--trans-a", "--trans-b", "--variable-rhs"}), mentions("passed"));
  CHECK_THAT(time_found(folder, {"8x6x16", "--trans-a"}), mentions("passed"));  // A and B need no copy
}

TEST_CASE("a kernel can read an operand as an image1d_buffer") {
  Scratch scratch;
  const std::string folder =
      found_family(scratch, R"(
    kernel void found(global const float* a, read_only image1d_buffer_t b, global float* c, int n, int k) {
      const int j = get_global_id(0), i = get_global_id(1);
      if (4 * j >= n) return;
      float4 sum = 0;
      for (int p = 0; p < k; ++p) sum += a[i * k + p] * read_imagef(b, p * n / 4 + j);
      vstore4(sum, j, c + i * n);
    })",
                   R"("rules": ["n % 4 == 0"],)",
                   R"("arguments": ["A", {"image1d": "B"}, "C", "n", "k"], "global": ["n / 4", "m"], "local": [4])");
  CHECK_THAT(time_found(folder, {"5x12x7"}), mentions("passed"));
}

TEST_CASE("a swept macro that the source defines itself is an error, unless the manifest overrides it") {
  Scratch scratch;
  const std::string source =
      "#define BK 16\nkernel void found(global float* a, global float* b, global float* c) { c[0] = BK == 8 ? a[0] * "
      "b[0] : 0.5f; }";
  const std::string top = R"("rules": ["m * n * k == 1"],)";
  const std::string stage = R"("arguments": ["A", "B", "C"], "global": [1], "local": [1])";
  CHECK_THAT(time_found(found_family(scratch, source, top, stage), {"1x1x1"}),
             !mentions("passed") && mentions("defines BK itself"));
  CHECK_THAT(time_found(found_family(scratch, source, top, stage + R"(, "override_defines": true)"), {"1x1x1"}),
             mentions("passed"));
}

TEST_CASE("an explicit rule on a transpose replaces the implied one") {
  const auto status_of = [](std::vector<std::string> more) {
    more.insert(more.begin(), {"time", "--device", cpu_device(), "--cache", "warm", "--family-dir",
                               case_folder("nt_only"), "--kernel", "nt group=16", "--shape", "3x5x7"});
    return gemmsmith(more).status;
  };
  CHECK(status_of({"--trans-b"}) == 0);
  CHECK(status_of({}) != 0);
}

TEST_CASE("a build for one remainder serves every size with that remainder") {
  Scratch scratch;
  output_of({"run", "--device", cpu_device(), "--cache", "warm", "--family-dir", case_folder("remainder"), "--family",
             "tail", "--set", "gx=4", "--exhaustive", "--shapes", case_folder("remainder/shapes.csv"), "--no-baseline",
             "--audit-shapes", "0", "--out", scratch / "out"});
  const Tree tree = read_model(scratch / "out/model.json").selectors.at(0).tree;
  CHECK(std::ranges::count(tree.choices, "tail", [](const KernelChoice& choice) { return choice.config.family; }) == 1);
  CHECK(tree.choices[tree.select({16, 136, 128})].config.family == "tail");
}

TEST_CASE("every named family is timed first") {
  Scratch scratch;
  output_of({"tune", "--device", cpu_device(), "--cache", "warm", "--family-dir", case_folder("remainder"), "--family",
             "plain,tail", "--shapes", case_folder("remainder/shapes.csv"), "--no-baseline", "--max-measurements", "3",
             "--db", scratch / "t.db"});
  std::set<std::string> families;
  for (const Record& row : exported(scratch / "t.db")) families.insert(row.at("family"));
  CHECK(families == std::set<std::string>{"plain", "tail"});
}

}  // namespace gemmsmith::testing
