// The fit and the search on real timings. h100_f32.csv has 32 of our f32 configurations on the `inference` shapes and
// on those of other models, in milliseconds: an NVIDIA H100 80GB HBM3, driver 580, the device's clock and cold weights.

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/json.hpp"
#include "support/statistics.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

constexpr const char* kGpuTable = GEMMSMITH_SOURCE_DIR "/tests/heuristics/h100_f32.csv";

Json fit_in(const Scratch& scratch) {
  return parse_json(output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--json"})).at(0);
}

/// The geometric mean of the best time over the chosen one, on all of the table's shapes.
double score_on_gpu_table(Scratch& scratch) {
  const std::vector<Record> rows = records_of(read_file(kGpuTable));
  std::string shapes = "m,n,k,b\n";
  for (const Record& row : rows) {
    shapes += row.at("m") + "," + row.at("n") + "," + row.at("k") + "," + row.at("b") + "\n";
  }
  const Json answers = parse_json(
      output_of({"query", "--model", scratch / "m.json", "--shapes", scratch.add("s.csv", shapes), "--json"}));
  std::vector<double> shares;
  for (const Record& row : rows) {
    const double chosen = std::stod(row.at(answers.at(shares.size())["config"]));
    double best = chosen;
    for (const auto& [column, value] : row) {
      if (column.find('=') != std::string::npos && !value.empty()) best = std::min(best, std::stod(value));
    }
    shares.push_back(best / chosen);
  }
  return geometric_mean(shares);
}

}  // namespace

TEST_CASE("a tree serves a real GPU's table well, and beats one configuration on shapes that it has not seen",
          "[bulk]") {
  Scratch scratch;
  output_of({"import", kGpuTable, "--db", scratch / "t.db"});
  const Json tree = fit_in(scratch);
  CHECK(tree["fitted"]["geometric_mean"] == Approx(score_on_gpu_table(scratch)).margin(1e-4));
  CHECK(tree["fitted"]["geometric_mean"] > 0.97);
  CHECK(tree["held_out"]["geometric_mean"] > 0.89);
  CHECK(tree["single_held_out"]["geometric_mean"] < 0.83);
}

TEST_CASE("the search finds most of that table's speed in a third of its cells") {
  Scratch scratch;
  output_of({"tune", "--replay", kGpuTable, "--db", scratch / "t.db", "--max-measurements", "750"});
  fit_in(scratch);
  CHECK(score_on_gpu_table(scratch) > 0.95);
}

}  // namespace gemmsmith::testing
