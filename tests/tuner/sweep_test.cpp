// Sweeps that the user limits to some values, or has run in full.

#include "kernels/kernel.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/session/family_selection.hpp"

namespace gemmsmith::testing {
namespace {

/// The built-in families on the made-up device.
Finished sweep(const ScriptedTuning& device, const Words& options) {
  Words command{"tune",          "--shapes",         device / "shapes.csv", "--db", device.database(),
                "--no-baseline", "--worker-command", device.worker()};
  command.insert(command.end(), options.begin(), options.end());
  return gemmsmith(command);
}

std::set<std::int64_t> values_tried(const std::vector<Record>& rows, const std::string& parameter) {
  std::set<std::int64_t> values;
  for (const Record& row : rows) values.insert(value_in(parse_config(row.at("config")), parameter));
  return values;
}

}  // namespace

TEST_CASE("with values set, nothing else is measured: no start, no included choice and no earlier winner") {
  const ScriptedTuning device(1, "100 / m0 + n0", "64,64,64\n200,100,50\n");
  REQUIRE(sweep(device, {"--family", "native,tiled", "--max-measurements", "30"}).status == 0);
  const auto before = std::ssize(exported(device.database()));
  REQUIRE(sweep(device, {"--family", "native,tiled", "--set", "m0=1,2", "--set", "n0=2", "--max-measurements", "60"})
              .status == 0);
  std::vector<Record> rows = exported(device.database());
  rows.erase(rows.begin(), rows.begin() + before);
  CHECK(values_tried(rows, "m0") == std::set<std::int64_t>{1, 2});
  CHECK(values_tried(rows, "n0") == std::set<std::int64_t>{2});
}

TEST_CASE("a starting point moves to the nearest values that its manifest lists") {
  const Family family =
      toy_family(R"({"x": {"values": [1, 2]}, "y": {"values": [3, 9]}})",
                 R"("starts": [{"parameters": {"x": 4, "y": 8}}, {"parameters": {"x": 2, "y": 9}}],)");
  const std::vector<Config> starts = starts_for(family, desktop_gpu(), DataType::f32);
  REQUIRE(starts.size() == 1);
  CHECK(starts[0].text == "toy x=2 y=9");
}

TEST_CASE("each built-in starting point has listed values only") {
  for (const auto& [name, family] : builtin().all()) {
    for (const Start& start : family.starts) CHECK(family.nearest_allowed(start.config).text == start.config.text);
  }
}

TEST_CASE("a setting that no family can follow is refused") {
  const ScriptedTuning device(1, "1");
  const auto [setting, message] = GENERATE(table<std::string, std::string>({
      {"M0=2", "no swept family has a parameter 'M0'"},
      {"m0=2,40", "no swept family has m0=40; they have 1, 2"},
      {"m0=2,", "'' is not a whole number"},
      {"m0=2.5", "'2.5' is not a whole number"},
      {"m0", "is not NAME=V"},
  }));
  const Finished refused = sweep(device, {"--family", "native", "--set", setting});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, mentions(message));
  CHECK_FALSE(std::filesystem::exists(device.database()));
}

TEST_CASE("a family that lists none of the values is left out") {
  const ScriptedTuning device(1, "1");
  CHECK_THAT(sweep(device, {"--family", "native,reshaped", "--set", "m0=1", "--max-measurements", "5"}).err,
             mentions("reshaped is not tuned: it has none of these values of m0"));
  for (const Record& row : exported(device.database())) CHECK(row.at("family") == "native");
}

TEST_CASE("an exhaustive sweep says how large it is, times every legal cell, and continues where it stopped") {
  const ScriptedTuning device(1, "100 + 50 * m0 + 7 * n0", "2,64,64\n200,100,50\n");
  // The hints would leave out 8 rows for a shape of 2, and the rules leave gemv the first shape only.
  Words options{"--family", "native,gemv", "--exhaustive"};
  for (const char* values : {"m0=1,4,8", "n0=4,8", "k0=4", "unroll=1", "static_k=0", "wg_x=4", "wg_y=4", "fill=0"}) {
    options.insert(options.end(), {"--set", values});
  }
  Words at_first = options;
  at_first.insert(at_first.end(), {"--max-measurements", "5"});
  CHECK_THAT(sweep(device, at_first).err,
             mentions("12 configurations on 2 shapes: 18 measurements, of which 18 are still"));
  const Finished rest = sweep(device, options);
  CHECK_THAT(rest.err, mentions("18 measurements, of which 13 are still"));
  CHECK_THAT(rest.out, mentions("nothing left to try"));
  CHECK(device.statuses() == std::map<std::string, int>{{"ok", 18}});
}

TEST_CASE("an exhaustive sweep runs even the kernels that spill, and refuses a space that it could not finish") {
  const ScriptedTuning device(40, "(900 + x, 800) if x % 2 else (50 - x, 0)");
  REQUIRE(device.run({"--exhaustive"}).status == 0);
  CHECK(device.statuses() == std::map<std::string, int>{{"ok", 40}});
  const Finished refused = sweep(device, {"--family", "reshaped", "--exhaustive"});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, mentions("combinations of values") && mentions("--set"));
}

TEST_CASE("a library's families are held against that library, and all others against CLBlast") {
  const auto baseline_of = [](const Words& names) {
    Timings timings;
    for (const Family& family : choose_families(builtin(), names, {"acl", "clblast"})) {
      timings.families.emplace(family.name, family);
    }
    CHECK(std::ranges::count_if(timings.families, [](const auto& entry) { return !entry.second.is_tunable(); }) == 1);
    return timings.baseline()->name;
  };
  CHECK(baseline_of({}) == "clblast_stock");
  CHECK(baseline_of({"clblast"}) == "clblast_stock");
  CHECK(baseline_of({"acl_reshaped", "native"}) == "acl_stock");
}

}  // namespace gemmsmith::testing
