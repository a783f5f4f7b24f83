#include <cmath>
#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

/// x=0 wins on the tuned shape with 8 rows and x=1 on that with 512, so the tree has both.
struct AuditedTuning : ScriptedTuning {
  explicit AuditedTuning(const Words& fit_options = {})
      : ScriptedTuning(3, "[10 if m < 64 else 90, 40 if m < 64 else 30, 99][x]", "8,64,64\n512,64,64\n") {
    REQUIRE(run().status == 0);
    REQUIRE(choices(fit_options).size() == 2);
  }

  [[nodiscard]] Finished audit(const Words& more) const {
    Words words{"audit", "--model", *this / "model.json", "--family-dir", *this / "family", "--worker-command",
                worker()};
    words.insert(words.end(), more.begin(), more.end());
    return gemmsmith(words);
  }
};

}  // namespace

TEST_CASE("an audit scores each choice against the model's fastest configuration, and names the worst shapes") {
  AuditedTuning tuning;
  tuning.behave("{2: [40, 10], 3: [20, 10]}.get(m, [10, 20])[x]");
  const Words four_shapes{"--domain", "m=1..4 n=64 k=64"};
  const Json audit = parse_json(tuning.audit({four_shapes[0], four_shapes[1], "--json"}).out);
  CHECK(audit["shapes"] == 4);
  CHECK(audit["geomean"].get<double>() == Approx(std::pow(0.25 * 0.5, 0.25)));
  CHECK(audit["p5"].get<double>() == Approx(0.25 + 0.15 * 0.25));
  CHECK(audit["worst"] == 0.25);
  CHECK(audit["dtypes"]["f16"]["worst"] == 0.25);
  REQUIRE(audit["worst_shapes"].size() == 2);
  const Json& worst = audit["worst_shapes"][0];
  CHECK((worst["m"] == 2 && worst["config"] == "toy x=0" && worst["time_us"] == 40));
  CHECK((worst["best_config"] == "toy x=1" && worst["best_time_us"] == 10));
  CHECK_THAT(tuning.audit(four_shapes).out, mentions("59.5%") && mentions("2x64x64") && mentions("toy x=1"));
}

TEST_CASE("with a database, an audit also times its winners, and draws none of its shapes") {
  const AuditedTuning tuning({"--max-kernels", "1"});
  const Finished alone = tuning.audit({"--domain", "m=7..8,511..512 n=64 k=64", "--json"});
  CHECK(parse_json(alone.out)["unrivalled"] == 4);
  CHECK_THAT(alone.err, mentions("no other configuration ran"));

  const Json audit =
      parse_json(tuning.audit({"--domain", "m=7..8,511..512 n=64 k=64", "--db", tuning.database(), "--json"}).out);
  CHECK((audit["shapes"] == 2 && audit["unrivalled"] == 0));
  CHECK(audit["worst"].get<double>() == Approx(1.0 / 3));
  CHECK_THAT(tuning.audit({"--domain", "m=8 n=64 k=64", "--db", tuning.database()}).err, mentions("none is fresh"));
}

TEST_CASE("a rival's lucky time does not lower an audit's score") {
  AuditedTuning tuning;
  tuning.behave("10 if x == 0 else 11 if marked('lucky') else mark('lucky') and 5");
  CHECK(parse_json(tuning.audit({"--domain", "m=1 n=64 k=64", "--json"}).out)["worst"] == 1);
}

TEST_CASE("a choice that fails makes an audit fail, and a rival that fails does not") {
  AuditedTuning tuning;
  tuning.behave("'wrong_result' if (x, m) in [(0, 2), (1, 3)] else 10");
  const Finished audit = tuning.audit({"--domain", "m=1..3 n=64 k=64", "--json"});
  CHECK(audit.status == 1);
  CHECK_THAT(audit.err, mentions("failed on 1 of the 3 shapes, first on 2x64x64: wrong_result"));
  const Json json = parse_json(audit.out);
  CHECK((json["failed"] == 1 && json["worst"] == 0 && json["worst_shapes"][0]["status"] == "wrong_result"));
}

TEST_CASE("an audit draws from any by default, as many shapes as it is asked for") {
  const AuditedTuning tuning;
  const Json audit = parse_json(tuning.audit({"--count", "7", "--json"}).out);
  CHECK((audit["domain"] == "any" && audit["shapes"] == 7));
  CHECK(tuning.audit({"--domain", "m=1"}).status == 2);
}

}  // namespace gemmsmith::testing
