// A recorded failure is a hard limit for the fit.
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/generic.hpp"
#include "heuristics/selector/model_file.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {

TEST_CASE("the fallback is not the generic configuration if that was wrong") {
  Scratch scratch;
  const std::string& generic = generic_choice(DataType::f32).config.text;
  const std::string table =
      fmt::format("m,n,k,config,time_us,status\n1,64,64,{0},5,ok\n64,64,64,{0},50,ok\n128,64,64,{1},,{2}\n",
                  "gemv m0=1 n0=4 k0=4 unroll=1 fill=0 static_k=0 wg_x=4 wg_y=1", generic,
                  GENERATE("wrong_result", "launch_failed"));
  output_of({"import", scratch.add("t.csv", table), "--db", scratch / "t.db"});
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json"});
  CHECK_THAT(output_of({"query", "--model", scratch / "m.json", "--shape", "128x64x64"}),
             mentions("native") && !mentions(generic));
}

TEST_CASE("what is unsupported on one shape is avoided there, and nowhere else") {
  const Family family = toy_family(R"({"x": {"values": [0, 1]}})");
  std::vector<Shape> shapes;
  for (const std::int64_t m : {16, 64, 256, 1024}) shapes.push_back({{m, 64, 64}});
  Timings timings =
      timings_from(family, shapes, [](const Config& config, const Problem&) { return 1 + value_in(config, "x"); });
  for (Attempt& attempt : timings.attempts) {
    if (attempt.shape == 2 && value_in(timings.configs[attempt.config], "x") == 0) attempt.status = Status::unsupported;
  }
  CHECK(CandidateTable(timings).ever_failed.empty());
  const Tree tree = fit_selector(timings, {}).value().tree;
  const auto x_for = [&](const Problem& problem) { return value_in(tree.choices[tree.select(problem)].config, "x"); };
  CHECK(x_for({256, 64, 64}) == 1);
  for (const std::int64_t m : {16, 64, 257, 400, 1024}) CHECK(x_for({m, 64, 64}) == 0);
}

TEST_CASE("where each configuration fails somewhere, the limit on kernels gives way, with a warning") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,x,y\n1,8,8,1,inf\n64,8,8,2,inf\n128,8,8,inf,3\n"), "--db",
             scratch / "t.db"});
  CHECK_THAT(gemmsmith({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--max-kernels", "1"}).err,
             mentions("goes beyond the limits"));
  const Tree tree = read_model(scratch / "m.json").selectors.at(0).tree;
  CHECK(tree.leaf_count() == 2);
  CHECK(tree.choices[tree.select({64, 8, 8})].config.text == "x");
  CHECK(tree.choices[tree.select({128, 8, 8})].config.text == "y");
}

TEST_CASE("a recorded failure is never chosen, whatever the limits and the counts") {
  const std::uint64_t seed = GENERATE(range(0U, 12U));
  std::mt19937_64 random(seed);
  std::vector<Shape> shapes = random_shapes(20, seed);
  // Some lie closer than the fit's own thresholds can part.
  for (std::int64_t m = 1000; m < 1000 + (seed == 0 ? 300 : 10); ++m) shapes.push_back({{m, 5000, 64}});
  for (Shape& shape : shapes) shape.count = random() % 3 == 0 ? 1'000'000'000 : 1;
  const Family family =
      toy_family(R"({"x": {"values": [0, 1, 2]}})", seed % 2 == 0 ? "" : R"("rules": ["x == 0 || m <= 1004"],)");
  Timings timings =
      timings_from(family, shapes, [](const Config& config, const Problem&) { return 3 - value_in(config, "x"); });
  for (Attempt& attempt : timings.attempts) attempt.status = random() % 2 == 0 ? Status::ok : Status::launch_failed;

  const CandidateTable table(timings);
  const FittedTree fitted = fit_tree(table, table.timed_shapes(), {1 + seed % 3, 1 + seed % 4});
  Model model{{{"toy", {}, {"x"}}}, {{timings.device, timings.dtype, fitted.tree, {}}}, generic_choice(DataType::f32)};
  model.add_outlines_for({model.generic});
  const Tree tree = parse_model(model_text(model)).selectors.at(0).tree;
  for (const Attempt& attempt : timings.attempts) {
    const std::string& chosen = tree.choices[tree.select(shapes[attempt.shape].problem)].config.text;
    REQUIRE((attempt.status == Status::ok || chosen != timings.configs[attempt.config].text));
  }
}

}  // namespace gemmsmith::testing
