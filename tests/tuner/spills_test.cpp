// What the search does with a compiler's private memory, on a made-up GPU.

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

std::size_t timed_configs(const ScriptedTuning& tuning, const std::string& private_bytes) {
  std::set<std::string> configs;
  for (const Record& row : exported(tuning.database())) {
    if (row.at("status") == "ok" && row.at("private_bytes") == private_bytes) configs.insert(row.at("config"));
  }
  return configs.size();
}

}  // namespace

TEST_CASE("once kernels that spill have lost, others are not timed") {
  const ScriptedTuning tuning(40, "(900 + x, 800) if x % 2 else (50 - x, 0)");
  REQUIRE(tuning.run().status == 0);
  CHECK(timed_configs(tuning, "0") == 20);
  CHECK(timed_configs(tuning, "800") < 10);
  CHECK(tuning.statuses().at("unsupported") > 10);
  CHECK(tuning.choices() == std::vector{38});

  write_file(tuning / "export.csv", output_of({"export", "--db", tuning.database()}));
  output_of({"import", tuning / "export.csv", "--db", tuning / "imported.db"});
  output_of({"report", "--db", tuning / "imported.db", "--model", tuning / "model.json", "--out", tuning / "r.html"});
  CHECK_THAT(read_file(tuning / "r.html"), mentions("private memory") && mentions(">0 B<"));
}

TEST_CASE("kernels with private memory that lose narrowly are all timed") {
  const ScriptedTuning tuning(40, "(100 + x, 800) if x % 2 else (100 - x, 0)");
  REQUIRE(tuning.run().status == 0);
  CHECK(timed_configs(tuning, "800") == 20);
}

TEST_CASE("private memory keeps nothing from being timed where it does no harm") {
  const ScriptedTuning tuning(40,
                              GENERATE("(50 - x, 800) if x % 2 else (900 + x, 0)", "(50 - x, 800 if x % 2 else 790)"));
  REQUIRE(tuning.run().status == 0);
  CHECK(timed_configs(tuning, "800") == 20);
  CHECK(tuning.choices() == std::vector{39});
}

}  // namespace gemmsmith::testing
