// Running again into a folder of results loses nothing that was there.

#include <nlohmann/json.hpp>

#include "heuristics/selector/model_file.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

/// `run` on the made-up device, into the folder "out".
Finished run_with(const ScriptedTuning& tuning, const std::string& family, const std::string& dtype) {
  return gemmsmith({"run", "--shapes", tuning / "shapes.csv", "--out", tuning / "out", "--family-dir",
                    tuning / "family", "--family", family, "--dtype", dtype, "--max-measurements", "4", "--no-baseline",
                    "--nearby-shapes", "0", "--worker-command", tuning.worker()});
}

}  // namespace

TEST_CASE("run keeps and names a file that was edited, and leaves the modes as they are") {
  namespace fs = std::filesystem;
  const ScriptedTuning tuning(3, "100 + x");
  REQUIRE(run_with(tuning, "toy", "f16").status == 0);
  output_of({"fit", "--db", tuning / "out/timings.db", "--out", tuning / "out/model.json", "--origin", "a command"});
  CHECK_THAT(run_with(tuning, "toy", "f16").err, !mentions("edited"));

  const auto [stem, extension] =
      GENERATE(table<std::string, std::string>({{"model", "json"}, {"selector", "hpp"}, {"report", "html"}}));
  const std::string file = tuning / fmt::format("out/{}.{}", stem, extension);
  const std::string written = read_file(file);
  for (const int number : {1, 2}) {
    const std::string edited = written + std::string(to_size(number), '\n');
    write_file(file, edited);
    fs::permissions(file, fs::perms::owner_read);
    const std::string kept = tuning / fmt::format("out/{}.edited-{}.{}", stem, number, extension);
    CHECK_THAT(run_with(tuning, "toy", "f16").err, mentions("is kept as " + kept));
    CHECK(read_file(kept) == edited);
    CHECK(read_file(file) != edited);
    CHECK(fs::status(file).permissions() == fs::perms::owner_read);
  }
}

TEST_CASE("run with --family leaves the trees of other data types as they are") {
  const ScriptedTuning tuning(3, "100 + x");
  REQUIRE(run_with(tuning, "toy", "f16").status == 0);
  const auto first_tree = [&] { return parse_json(read_file(tuning / "out/model.json"))["selectors"][0]; };
  const Json before = first_tree();
  REQUIRE(run_with(tuning, "block_quantized", "f32_q4_0").status == 0);
  CHECK(read_model(tuning / "out").selectors.size() == 2);
  CHECK(first_tree() == before);
}

TEST_CASE("text that ends in a backslash swallows no line in any format, and a file's extension gives its format") {
  Scratch scratch;
  const std::string table =
      "m,n,k,family,m0,n0,k0,h0,interleave_rhs,transpose_rhs,export_to_image,time_us\n64,128,256,acl_reshaped_only_rhs,"
      "4,4,4,2,1,1,0,10\n";
  output_of({"import", scratch.add("t.csv", table), "--db", scratch / "t.db", "--device", "Mali-G710"});
  output_of({"fit", "--db", scratch / "t.db", "--for", "acl", "--out", scratch / "m.json", "--origin",
             GENERATE("C:\\runs\\", "C:\\runs\\ ", "C:\\runs\\  \t", "C:\\runs?\?/ ")});
  for (const char* format : {"cpp", "acl"}) {
    std::istringstream lines(output_of({"generate", "--model", scratch / "m.json", "--format", format, "--out", "-"}));
    std::size_t origins = 0;
    for (std::string line; std::getline(lines, line);) {
      origins += line.find("Origin: C:") != std::string::npos ? 1 : 0;
      line.erase(line.find_last_not_of(" \t") + 1);
      CHECK_FALSE((line.ends_with('\\') || line.ends_with("?\?/")));
    }
    CHECK(origins > 0);
  }
  output_of({"generate", "--model", scratch / "m.json", "--out", scratch / "heuristics.mlgo"});
  CHECK(read_file(scratch / "heuristics.mlgo").starts_with("<header>"));
}

}  // namespace gemmsmith::testing
