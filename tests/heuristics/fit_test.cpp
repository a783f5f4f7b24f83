#include "core/variables.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/model_file.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

Family four_way_family(const std::string& more = "") { return toy_family(R"({"x": {"values": [0, 1, 2, 3]}})", more); }

std::int64_t known_tree(const Problem& p) {
  if (p.m <= 16) return p.rhs_constant ? 0 : 1;
  return p.n <= 2 * p.k ? 2 : 3;
}

/// The known tree's choice is 40% faster than the others, under 3% of noise.
Timings known_timings(std::size_t shapes) {
  std::mt19937_64 random(1);
  return timings_from(four_way_family(), random_shapes(shapes, 1), [&](const Config& config, const Problem& problem) {
    return (value_in(config, "x") == known_tree(problem) ? 100 : 140) * std::normal_distribution(1.0, 0.03)(random);
  });
}

const Config& chosen_by(const TunedTree& selector, const Problem& problem) {
  return selector.tree.choices[selector.tree.select(problem)].config;
}

/// On shapes that it has not seen.
double share_of_known_choices(const TunedTree& selector) {
  const std::vector<Shape> unseen = random_shapes(1000, 2);
  const auto is_right = [&](const Shape& shape) {
    return value_in(chosen_by(selector, shape.problem), "x") == known_tree(shape.problem);
  };
  return static_cast<double>(std::ranges::count_if(unseen, is_right)) / static_cast<double>(unseen.size());
}

}  // namespace

TEST_CASE("one of the user's shapes gets a choice that was timed on it, though its neighbours favour another") {
  std::vector<Shape> shapes{{{100, 100, 100}}};
  for (const std::int64_t m : {50, 70, 140, 200}) {
    for (const std::int64_t n : {50, 70, 140, 200}) shapes.push_back({{m, n, 100}, 0});
  }
  Timings timings = timings_from(four_way_family(), shapes, [](const Config& config, const Problem& problem) {
    const std::array<double, 4> times_us{problem.m == 200 ? 200.0 : 100.0, 115, 150, 150};
    return times_us.at(to_size(value_in(config, "x")));
  });
  std::erase_if(timings.attempts, [&](const Attempt& attempt) {
    return timings.shapes[attempt.shape].count > 0 && value_in(timings.configs[attempt.config], "x") == 0;
  });
  CHECK(value_in(chosen_by(fit_selector(timings, {}).value(), shapes[0].problem), "x") == 1);
}

TEST_CASE("the fit recovers a known tree from noisy timings", "[bulk]") {
  const TunedTree selector = fit_selector(known_timings(400), {}).value();
  CHECK(share_of_known_choices(selector) >= 0.97);
  CHECK(selector.tree.leaf_count() <= 8);
  CHECK(selector.evidence.held_out->geometric_mean > 0.98);
  CHECK(selector.evidence.single_held_out->geometric_mean < 0.85);
}

TEST_CASE("the caps on configurations and leaves hold", "[bulk]") {
  const Timings timings = known_timings(100);
  CHECK(fit_selector(timings, {.max_kernels = 2})->tree.choices.size() == 2);
  CHECK(fit_selector(timings, {.max_leaves = 3})->tree.leaf_count() == 3);
  CHECK(fit_selector(timings, {.max_kernels = 1})->tree.leaf_count() == 1);
}

TEST_CASE("the fit minimises lost time and not wrong labels") {
  // x = 0 wins nine shapes in ten by 1%, and is ten times slower on the rest.
  int calls = 0;
  const Timings timings =
      timings_from(four_way_family(), random_shapes(50, 1), [&](const Config& config, const Problem&) {
        if (value_in(config, "x") == 0) return ++calls % 10 == 0 ? 1000.0 : 99.0;
        return value_in(config, "x") == 1 ? 100.0 : 200.0;
      });
  CHECK(fit_selector(timings, {.max_leaves = 1})->tree.choices.at(0).config.text == "toy x=1");
}

TEST_CASE("shapes weigh by their count") {
  const auto time_us = [](const Config& config, const Problem& p) {
    return value_in(config, "x") == (p.m == 1 ? 0 : 1) ? 100 : 150;
  };
  const auto single_choice = [&](std::int64_t count) {
    const Timings timings = timings_from(four_way_family(), {{{1, 8, 8}, count}, {{64, 8, 8}}, {{128, 8, 8}}}, time_us);
    return fit_selector(timings, {.max_kernels = 1})->tree.choices.at(0).config.text;
  };
  CHECK(single_choice(1) == "toy x=1");
  CHECK(single_choice(10) == "toy x=0");
}

TEST_CASE("cross-validation does not flatter a fit to pure noise", "[bulk]") {
  std::mt19937_64 random(1);
  const auto noise = [&](const Config&, const Problem&) {
    return std::uniform_real_distribution(100.0, 200.0)(random);
  };
  const Evidence evidence = fit_selector(timings_from(four_way_family(), random_shapes(200, 1), noise), {})->evidence;
  CHECK(evidence.held_out->geometric_mean == Approx(0.81).margin(0.04));  // what guessing scores
}

TEST_CASE("a configuration that was wrong once is never chosen, and a failed cell is avoided") {
  const auto time_us = [](const Config& config, const Problem&) {
    return 100 + 100 * static_cast<double>(value_in(config, "x"));
  };
  Timings timings = timings_from(four_way_family(), random_shapes(20, 1), time_us);
  timings.attempts[3].status = Status::wrong_result;                           // x = 0
  timings.attempts[timings.shapes.size() + 5].status = Status::launch_failed;  // x = 1
  const TunedTree selector = fit_selector(timings, {}).value();
  for (const KernelChoice& choice : selector.tree.choices) CHECK(choice.config.text != "toy x=0");
  CHECK(chosen_by(selector, timings.shapes[5].problem).text == "toy x=2");
}

TEST_CASE("a configuration that was tried on one shape only does not speak for its neighbours") {
  const auto time_us = [](const Config& config, const Problem&) { return value_in(config, "x") == 0 ? 50 : 100; };
  Timings timings = timings_from(four_way_family(), random_shapes(20, 1), time_us);
  std::erase_if(timings.attempts, [](const Attempt& attempt) { return attempt.config == 0 && attempt.shape > 0; });
  const TunedTree selector = fit_selector(timings, {}).value();
  for (const KernelChoice& choice : selector.tree.choices) CHECK(choice.config.text != "toy x=0");
}

TEST_CASE("a table with half of its cells missing gives the same choices", "[bulk]") {
  double mean = 0;  // one draw of the gaps gives anything from 0.87 to 0.94
  for (const std::uint64_t seed : {1U, 2U, 3U, 4U}) {
    Timings timings = known_timings(600);
    std::mt19937_64 random(seed);
    std::erase_if(timings.attempts, [&](const Attempt&) { return random() % 2 == 0; });
    mean += share_of_known_choices(fit_selector(timings, {}).value()) / 4;
  }
  CHECK(mean > 0.9);
}

TEST_CASE("a guess from unlike shapes does not beat all that was measured") {
  // x = 0 is far ahead on short sums, and was never tried on the long one, where x = 1 is.
  const Family family = toy_family(R"({"x": {"values": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}})");
  const std::vector<Shape> shapes{{{64, 64, 8192}}, {{64, 64, 64}}, {{64, 128, 64}}, {{128, 64, 64}}, {{128, 128, 64}}};
  Timings timings = timings_from(family, shapes, [](const Config& config, const Problem& p) {
    const std::int64_t x = value_in(config, "x");
    return x == 0 ? 10 : x == 1 && p.k > 64 ? 300 : 1000;
  });
  timings.attempts.erase(timings.attempts.begin());
  CHECK(chosen_by(fit_selector(timings, {}).value(), shapes[0].problem).text == "toy x=1");
}

TEST_CASE("a table that lists only each shape's winner gives a tree") {
  Timings timings = known_timings(400);
  std::erase_if(timings.attempts, [&](const Attempt& attempt) {
    return std::cmp_not_equal(attempt.config, known_tree(timings.shapes[attempt.shape].problem));
  });
  CHECK(share_of_known_choices(fit_selector(timings, {}).value()) > 0.95);
}

TEST_CASE("isolated spikes, slow or fast, get no leaf unless they were measured twice") {
  std::vector<Shape> grid;
  for (std::int64_t m = 512; m < 912; m += 4) grid.push_back({{m, 256, 256}});
  Timings timings = timings_from(four_way_family(), grid, [](const Config& config, const Problem& p) {
    const std::int64_t x = value_in(config, "x");
    if (x == 0 && (p.m == 580 || p.m == 788)) return 5000.0;
    return x == 3 && p.m == 660 ? 10 : 100 + 10 * static_cast<double>(x);
  });
  const Tree tree = fit_selector(timings, {})->tree;
  CHECK((tree.leaf_count() == 1 && tree.choices.at(0).config.text == "toy x=0"));
  timings.attempts.insert(timings.attempts.end(), {(580 - 512) / 4, 0, Status::ok, 5000});
  CHECK(chosen_by(fit_selector(timings, {}).value(), {580, 256, 256}).text == "toy x=1");
}

TEST_CASE("a tree can ask what divides a size, and how well it fills its tiles") {
  using Rule = bool (*)(const Problem&);
  const Rule rule = GENERATE(
      as<Rule>(), [](const Problem& p) { return p.n % 4 == 0; },
      [](const Problem& p) { return (p.m + 127) / 128 * 128 * 4 <= 5 * p.m; });
  std::mt19937_64 random(1);
  const auto shapes = [&] {
    std::vector<Shape> some(300);
    for (Shape& shape : some) {
      shape.problem = {100 + static_cast<std::int64_t>(random() % 400), 100 + static_cast<std::int64_t>(random() % 400),
                       64};
    }
    return some;
  };
  const auto time_us = [&](const Config& config, const Problem& p) {
    return value_in(config, "x") == (rule(p) ? 1 : 0) ? 100 : 130;
  };
  const TunedTree selector =
      fit_selector(timings_from(four_way_family(), shapes(), time_us), {.max_leaves = 2}).value();
  CHECK(std::ranges::count_if(shapes(), [&](const Shape& shape) {
          return time_us(chosen_by(selector, shape.problem), shape.problem) > 100;
        }) <= 3);
}

TEST_CASE("roundness does not take the place of size where either would explain a few shapes") {
  const auto time_us = [](const Config& config, const Problem& p) {
    return value_in(config, "x") == (p.m < 10 ? 0 : 1) ? 1 : 2;
  };
  const TunedTree selector =
      fit_selector(timings_from(four_way_family(), {{{1, 64, 64}}, {{2, 64, 64}}, {{512, 64, 64}}}, time_us), {})
          .value();
  CHECK(chosen_by(selector, {999, 64, 64}).text == "toy x=1");
}

TEST_CASE("on powers of two, the padding of a size does not take the place of a threshold") {
  std::vector<Shape> shapes;
  for (std::int64_t m = 1; m <= 512; m *= 2) shapes.push_back({{m, 768, 768}});
  const auto time_us = [](const Config& config, const Problem& p) {
    return (value_in(config, "x") == 0) == (p.m <= 32) ? 1 : 2;
  };
  const TunedTree selector =
      fit_selector(timings_from(toy_family(R"({"x": {"values": [0, 1]}})"), shapes, time_us), {}).value();
  const NameAndLimit threshold = as_comparison(selector.tree.root.test, Op::less_equal).value();
  CHECK((selector.tree.leaf_count() == 2 && threshold.name == "m" && threshold.limit >= 32 && threshold.limit < 64));
}

TEST_CASE("differences within the noise do not make a tree") {
  const auto time_us = [](const Config& config, const Problem& p) {
    return value_in(config, "x") == known_tree(p) ? 100 : 100.02;
  };
  CHECK(fit_selector(timings_from(four_way_family(), random_shapes(50, 1), time_us), {})->tree.leaf_count() == 1);
}

TEST_CASE("one clean threshold gives two leaves, and the test is that threshold") {
  const auto size = GENERATE(&Problem::m, &Problem::n, &Problem::k);
  const std::int64_t last_of_first = GENERATE(2, 16, 64, 256);
  std::vector<Shape> shapes;
  for (std::int64_t value = 1; value <= 1024; value *= 2) {
    shapes.emplace_back(Shape{{1024, 1024, 1024}}).problem.*size = value;
  }
  const CandidateTable table(
      timings_from(toy_family(R"({"x": {"values": [0, 1]}})"), shapes, [&](const Config& config, const Problem& p) {
        return (5 + p.flops() / 2e5) * ((value_in(config, "x") == 0) == (p.*size <= last_of_first) ? 1 : 2);
      }));
  const FittedTree fitted = fit_tree(table, table.timed_shapes(), {});
  CHECK(fitted.tree.leaf_count() == 2);
  Problem problem{1024, 1024, 1024};
  for (problem.*size = 1; problem.*size <= 2048; ++(problem.*size)) {
    if (problem.*size > last_of_first && problem.*size < 2 * last_of_first) continue;
    REQUIRE(value_in(fitted.choice_for(problem)->choice.config, "x") == (problem.*size <= last_of_first ? 0 : 1));
  }
}

TEST_CASE("pure noise gives one leaf, and a real outlier in it gets its own", "[bulk]") {
  const std::size_t shapes = GENERATE(40U, 200U);
  const double noise = GENERATE(0.03, 0.2);
  std::mt19937_64 random(GENERATE(1U, 2U));
  Timings timings = timings_from(
      four_way_family(), random_shapes(shapes, random()),
      [&](const Config&, const Problem& p) { return p.flops() * std::lognormal_distribution(0.0, noise)(random); });
  const auto leaves = [&] {
    const CandidateTable table(timings);
    return fit_tree(table, table.timed_shapes(), {}).tree.leaf_count();
  };
  CHECK(leaves() == 1);
  if (noise > 0.1) return;
  const std::size_t outlier = timings.shapes.size();
  timings.shapes.push_back({{100'000, 64, 64}});
  timings.shapes.push_back({{64, 100'000, 64}});
  for (std::size_t i = 0; i < 8; ++i) {
    timings.attempts.push_back({outlier + i / 4, i % 4, Status::ok, i % 5 == 0 ? 1.0 : 50.0});
  }
  CHECK(leaves() > 1);
}

TEST_CASE("the objective decides between many small shapes and one large one") {
  const Timings timings = timings_from(four_way_family(), {{{8, 8, 8}}, {{16, 8, 8}}, {{4096, 4096, 4096}}},
                                       [](const Config& config, const Problem& p) {
                                         return p.flops() * (value_in(config, "x") == (p.m < 100 ? 0 : 1) ? 1 : 1.5);
                                       });
  CHECK(fit_selector(timings, {.max_kernels = 1})->tree.choices.at(0).config.text == "toy x=0");
  const TunedTree for_time = fit_selector(timings, {.max_kernels = 1, .objective = Objective::time}).value();
  CHECK(for_time.tree.choices.at(0).config.text == "toy x=1");
  CHECK(for_time.evidence.total_time == 1);
}

TEST_CASE("a fit can be limited to some families") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,one x=1,two x=1,two x=2\n8,8,8,1,3,2\n"), "--db", scratch / "t.db"});
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--family", "two", "--objective", "time"});
  CHECK_THAT(output_of({"query", "--model", scratch / "m.json", "--shape", "8x8x8"}), mentions("two x=2"));
  check_refusal({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--family", "three"},
                "but only of one, two");
}

TEST_CASE("noise that repeated timings reveal does not grow the tree", "[bulk]") {
  std::mt19937_64 random(1);
  const auto time_us = [&](const Config& config, const Problem& p) {
    return (value_in(config, "x") == known_tree(p) ? 100 : 120) * std::lognormal_distribution(0.0, 0.15)(random);
  };
  Timings timings = timings_from(four_way_family(), random_shapes(300, 1), time_us);
  const std::size_t unaware = fit_selector(timings, {})->tree.leaf_count();
  for (std::size_t shape = 0; shape < 30; ++shape) {
    timings.attempts.push_back({shape, 0, Status::ok, time_us(timings.configs[0], timings.shapes[shape].problem)});
  }
  CHECK(fit_selector(timings, {})->tree.leaf_count() <= std::min<std::size_t>(unaware / 2, 8));
}

TEST_CASE("the best single configuration makes way for specialists, even for one with a guard", "[bulk]") {
  // Beyond k = 512, x = 0 also beats the others, x = 3 is illegal, and x = 1 and x = 2 each suit half of the shapes.
  const auto time_us = [](const Config& config, const Problem& p) {
    const std::int64_t x = value_in(config, "x");
    const bool suits = x == ((p.k > 512 ? p.n : p.m) <= 64 ? 1 : 2);
    if (p.k > 512) return x == 0 ? 100 : suits ? 110 : 400;
    return x == 0 ? 150 : (p.k <= 8 ? x == 3 : suits) ? 100 : 400;
  };
  const Timings timings =
      timings_from(four_way_family(R"("rules": ["x != 3 || k <= 64"],)"), random_shapes(300, 1), time_us);
  CHECK(fit_selector(timings, {.max_kernels = 3})->evidence.fitted->worst > 0.9);
}

TEST_CASE("a selector never returns an illegal configuration") {
  const bool has_unguarded = GENERATE(true, false);
  const Family family =
      four_way_family(has_unguarded ? R"("rules": ["n % (x + 1) == 0"],)" : R"("rules": ["n % (x + 2) == 0"],)");
  const auto time_us = [](const Config& config, const Problem&) {
    return 400 / (1 + static_cast<double>(value_in(config, "x")));
  };
  const Timings timings = timings_from(family, random_shapes(100, 1), time_us);
  const TunedTree selector = fit_selector(timings, {.max_kernels = 3}).value();
  CHECK(selector.tree.choices.size() == 3);
  for (const Shape& shape : random_shapes(2000, 3)) {
    const Config& config = chosen_by(selector, shape.problem);
    const Kernel kernel(config.family == "toy" ? family : builtin().at("native"), config, timings.device,
                        timings.dtype);
    REQUIRE(kernel.guard().holds(problem_scope(shape.problem)));
  }
}

TEST_CASE("a compiled-in K counts once for each K, and is chosen for no other") {
  const Family family = toy_family(R"({"fixed": {"values": [0, 1]}})", "", R"({"K": "fixed ? k : 0"})");
  const auto time_us = [](const Config& config, const Problem&) { return value_in(config, "fixed") == 1 ? 50 : 100; };
  const Timings timings = timings_from(family, {{{8, 8, 16}}, {{8, 8, 64}}, {{8, 8, 256}}, {{8, 8, 1024}}}, time_us);
  const TunedTree selector = fit_selector(timings, {.max_kernels = 3}).value();
  int fixed = 0;
  for (std::int64_t k = 1; k <= 2048; ++k) fixed += value_in(chosen_by(selector, {8, 8, k}), "fixed") == 1 ? 1 : 0;
  CHECK(fixed == 2);
}

TEST_CASE("the same timings give the same model, in whatever order they were measured", "[bulk]") {
  Timings timings = known_timings(60);
  const std::string first = model_text(fit_model({timings}, {}));
  std::shuffle(timings.attempts.begin(), timings.attempts.end(), std::mt19937(1));
  CHECK(model_text(fit_model({timings}, {})) == first);
}

}  // namespace gemmsmith::testing
