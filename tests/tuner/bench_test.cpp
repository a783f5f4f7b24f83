#include <cmath>
#include <nlohmann/json.hpp>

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
