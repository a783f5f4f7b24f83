#include <cmath>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {

TEST_CASE("a library that is only a peer is not tuned, and one that the worker lacks is named") {
  const ScriptedTuning device(1, "1");
  CHECK_THAT(device.run({"--family", "cublas_stock"}).err, mentions("`bench --against cublas` times it"));
  const Finished bench = gemmsmith(
      {"bench", "--shapes", device / "shapes.csv", "--worker-command", device.worker(), "--against", "openblas"});
  CHECK(bench.status == 1);
  CHECK_THAT(bench.err, mentions("built without openblas"));
}

TEST_CASE("bench warns that a kernel has changed only if the tree that chose it was tuned on other code") {
  const ScriptedTuning tuning(1, "1");
  REQUIRE(tuning.run().status == 0);
  REQUIRE(tuning.choices() == std::vector{0});
  Json model = parse_json(read_file(tuning / "model.json"));
  const auto warnings = [&] {
    write_file(tuning / "model.json", json_text(model));
    const Finished bench =
        gemmsmith({"bench", "--model", tuning / "model.json", "--shape", "8x8x8", "--dtype", "f16", "--against", "none",
                   "--family-dir", tuning / "family", "--worker-command", tuning.worker()});
    CHECK(bench.status == 0);
    return bench.err;
  };
  for (Json& family : model["families"]) family["revisions"] = Words{"0123456789abcdef"};
  CHECK_THAT(warnings(), !mentions("have changed"));
  model["selectors"][0]["verified"]["families"]["toy"]["revision"] = "0123456789abcdef";
  CHECK_THAT(warnings(), mentions("the kernels of toy have changed"));
}

TEST_CASE("clblast-tuned runs each shape's fastest parameters, and the stock ones where nothing beats them") {
  const ScriptedTuning device(1, "10 if 'm0' in globals() else (30 if direct else 50) if 'direct' in globals() else m",
                              "20,64,64\n90,64,64\n");
  const Json bench =
      parse_json(output_of({"bench", "--shapes", device / "shapes.csv", "--worker-command", device.worker(),
                            "--against", "clblast,clblast-tuned", "--clblast-configs", "4", "--json"}));
  const Json& shapes = bench.at("shapes");
  CHECK(shapes[0]["peer_configs"]["clblast-tuned"] == "clblast_stock");
  CHECK(shapes[0]["time_us"]["clblast-tuned"] == 20);
  CHECK_THAT(shapes[1]["peer_configs"]["clblast-tuned"].get<std::string>(), mentions("clblast direct=1"));
  CHECK(shapes[1]["time_us"]["clblast-tuned"] == 30);
  CHECK(bench["speedup"]["clblast-tuned"].get<double>() == Approx(std::sqrt(2 * 3)));
  CHECK(bench["speedup"]["clblast"].get<double>() == Approx(std::sqrt(2 * 9)));
}

}  // namespace gemmsmith::testing
