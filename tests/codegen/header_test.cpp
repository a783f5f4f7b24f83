// Runs generated selectors in each language, and compares what they select with `gemmsmith query`.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "codegen/source/selector.hpp"
#include "codegen/source/words.hpp"
#include "core/variables.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/model_file.hpp"
#include "kernels/work_group.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/generated.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::testing {
namespace {

/// A winner for each kind of test that a tree can make.
std::int64_t favourite(const Problem& p) {
  if (p.m <= 8) return p.rhs_constant ? 0 : 1;
  if (p.flops() > 2e8) return p.m * p.n * p.b > 300000 ? 2 : 3;
  return 4 * p.n <= p.k ? 4 : p.m <= 3 * p.n ? 5 : 6;
}

Timings varied_timings() {
  const Family family = toy_family(
      R"({"m0": {"values": [0, 1, 2, 3, 4, 5, 6]}})",
      R"("rules": ["m0 != 5 || n % 4 == 0 || min(m, k) > 9", "m0 != 6 || m * n * k < 30000000", "m0 > 1 || m <= 64"],)");
  return timings_from(family, random_shapes(500, 1), [](const Config& config, const Problem& p) {
    return value_in(config, "m0") == favourite(p) ? 100 : 200;
  });
}

std::vector<Shape> shapes_up_to_the_limit(std::size_t count) {
  std::mt19937_64 random(2);
  std::vector<Shape> shapes;
  while (shapes.size() < count) {
    const std::int64_t largest = shapes.size() % 4 == 0 ? kMaxDimension : 8192;
    const auto size = [&] { return random() % 16 == 0 ? largest : random_size(random, largest); };
    const auto flag = [&] { return random() % 2 == 0; };
    shapes.push_back({{size(), size(), size(), flag() ? 1 : size(), DataType::f32, flag(), flag(), flag()}});
  }
  return shapes;
}

std::vector<Step> path_of(const Tree& tree, const Problem& problem) {
  std::vector<Step> path;
  static_cast<void>(tree.select(problem, &path));
  return path;
}

/// The answers on the way to a choice, such as "yny".
std::string route_of(const Tree& tree, const Problem& problem) {
  std::string route;
  for (const Step& step : path_of(tree, problem)) route += step.held ? 'y' : 'n';
  return route;
}

using Pairs = std::vector<std::pair<Problem, Problem>>;

/// Two problems that differ by one step and make `test` differ, found by bisection from `problem`.
Pairs neighbours_across(const Expression& test, const Problem& problem) {
  const auto holds = [&](const Problem& p) { return test.holds(problem_scope(p)); };
  Pairs pairs;
  for (const auto size : {&Problem::m, &Problem::n, &Problem::k, &Problem::b}) {
    Problem low = problem;
    Problem high = problem;
    low.*size = 1;
    high.*size = kMaxDimension;
    while (holds(low) != holds(high) && high.*size - low.*size > 1) {
      Problem middle = low;
      middle.*size = (low.*size + high.*size) / 2;
      (holds(middle) == holds(low) ? low : high) = middle;
    }
    pairs.emplace_back(low, high);
    // A test of divisibility has no one threshold.
    for (const std::int64_t multiple : {2, 8, 128}) {
      low.*size = std::max<std::int64_t>(problem.*size / multiple, 1) * multiple;
      high.*size = low.*size + 1;
      pairs.emplace_back(low, high);
    }
  }
  for (const auto flag : {&Problem::rhs_constant, &Problem::trans_a, &Problem::trans_b}) {
    pairs.emplace_back(problem, problem).second.*flag = !(problem.*flag);
  }
  std::erase_if(pairs, [&](const auto& pair) { return holds(pair.first) == holds(pair.second); });
  return pairs;
}

/// For every branch and guard, pairs of neighbours on its two sides. Where they exist, both reach it.
std::vector<Shape> shapes_at_thresholds(const Tree& tree, const std::vector<Shape>& starts) {
  std::map<std::pair<std::string, bool>, int> pairs;  // by route, and by whether both take it
  std::set<std::string> crossed_branches;
  std::vector<Shape> shapes;
  for (const Shape& start : starts) {
    std::string route;
    for (const Step& step : path_of(tree, start.problem)) {
      for (const auto& [one, other] :
           pairs[{route, true}] < 10 ? neighbours_across(step.test, start.problem) : Pairs()) {
        const bool both_reach_it = route_of(tree, one).starts_with(route) && route_of(tree, other).starts_with(route);
        if (++pairs[{route, both_reach_it}] <= 10) shapes.insert(shapes.end(), {{one}, {other}});
        if (!step.is_guard) crossed_branches.insert(route);
      }
      route += step.held ? 'y' : 'n';
    }
  }
  CHECK(crossed_branches.size() == tree.leaf_count() - 1);
  return shapes;
}

constexpr const char* kClaimsOfVaried = R"(
constexpr auto target = gs::find_target("Desktop 9");
constexpr auto small = gs::select(target, gs::DataType::f32, gs::Problem{1, 512, 512, 1});
static_assert(small.kernel == gs::KernelType::toy && small.m0 == 0 && small.match == gs::Match::device, "");
static_assert(gs::select(target, gs::DataType::f32, {4096, 4096, 4096}).m0 == 2, "");
static_assert(gs::select(target, gs::DataType::f16, {1, 1, 1}).match == gs::Match::none, "");
static_assert(gs::select(target, gs::DataType::f32, {0, 1, 1}).match == gs::Match::none, "");
static_assert(gs::select(target, gs::DataType::f32, {1, 1, 2147483648}).match == gs::Match::none, "");
static_assert(gs::find_target(" Desktop 9  ").match == gs::Match::device, "");
static_assert(gs::find_target("Desktop").match == gs::Match::generic, "");
constexpr auto unknown = gs::select(gs::find_target("Desktop 90"), gs::DataType::f32, {8, 8, 8});
static_assert(unknown.match == gs::Match::generic && unknown.kernel == gs::KernelType::native && unknown.n0 == 4, "");
)";

/// `claims` are static assertions about its C++ header.
void check_header_against_query(const Model& model, const std::vector<Shape>& shapes, const std::string& claims = "") {
  Scratch scratch;
  const std::string model_file = scratch.add("model.json", model_text(model));
  const Json answers = parse_json(
      output_of({"query", "--model", model_file, "--shapes", scratch.add("s.csv", shapes_csv(shapes)), "--json"}));
  REQUIRE(answers.size() == shapes.size());
  std::vector<Question> questions;
  std::vector<std::string> expected;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    questions.push_back({"Desktop 9", shapes[i].problem});
    expected.push_back(
        fmt::format("{} {}", answers[i].at("match").get<std::string>(), answers[i].at("config").get<std::string>()));
  }
  check_all_languages(model_file, questions, expected, claims);
}

}  // namespace

TEST_CASE("C, Python and C++ select as query does on 10000 random shapes and on both sides of every threshold",
          "[bulk]") {
  const Model model = fit_model({varied_timings()}, {});
  CHECK_THAT(model_text(model), mentions("rhs_constant") && mentions("/ (k * b)") && mentions("fallback"));
  std::vector<Shape> shapes = shapes_up_to_the_limit(10000);
  for (const Shape& shape : shapes_at_thresholds(model.selectors.at(0).tree, random_shapes(20000, 1))) {
    shapes.push_back(shape);
  }
  check_header_against_query(model, shapes, kClaimsOfVaried);
}

TEST_CASE("the header's formulas agree with query up to the largest sizes, and work at compile time", "[bulk]") {
  const Model model = fit_model({timings_from(tile_family(), random_shapes(70, 1), sawtooth_us)}, {});
  CHECK_THAT(selector_source(model, "gs"), mentions("min_of(64 / ") && mentions("p.m <= 64 ? predict_"));
  check_header_against_query(
      model, shapes_up_to_the_limit(5000),
      R"(static_assert(gs::select(gs::find_target("Desktop 9"), gs::DataType::f32, {4096, 4096, 64}).rows > 8, "");)");
}

TEST_CASE("C, Python and C++ select as query does on 100000 shapes", "[slow]") {
  check_header_against_query(fit_model({varied_timings()}, {}), shapes_up_to_the_limit(100'000));
  check_header_against_query(fit_model({timings_from(tile_family(), random_shapes(70, 1), sawtooth_us)}, {}),
                             shapes_up_to_the_limit(100'000));
}

TEST_CASE("rules mean the same in every language, and where none holds there is no choice") {
  // Python rounds a negative quotient down, and its `and` yields an operand.
  const Family family = toy_family(R"({"x": {"values": [0, 1, 2]}})",
                                   R"j("rules": ["b <= 8", "x != 0 || (m - 50) / 7 == 0 || (n - 90) % 4 == -1",
      "x != 1 || (m && n) + (trans_a || k) + !trans_b == 3", "x != 2 || (k > 9 ? max(m, 20) % 2 : !rhs_constant)"],)j");
  const auto time = [](const Config& config, const Problem&) { return 1 + value_in(config, "x"); };
  const Model model = fit_model({timings_from(family, random_shapes(200, 1), time)}, {}, {"none"});
  CHECK_THAT(selector_source(model, "gs"),
             mentions("if (!(p.b <= 8)) return no_choice;  // rules of all") && !mentions("native"));
  check_header_against_query(model, shapes_up_to_the_limit(2000));
}

TEST_CASE("a header for one device with six configurations is short, and starts with its tree") {
  const Timings timings = timings_from(tile_family(), random_shapes(70, 1), sawtooth_us);
  const Model model =
      fit_model({timings}, {.max_kernels = 6, .form = GENERATE(Form::automatic, Form::thresholds)}, {"none"});
  const std::string header = selector_source(model, "gs");
  CHECK(model.selectors.at(0).tree.kernel_count() >= 5);
  CHECK(std::ranges::count(header, '\n') < (model.selectors.at(0).tree.predicts() ? 235 : 200));
  CHECK(header.find("select_tuned(") < header.find("is_named("));
  CHECK_THAT(header,
             !mentions("Adreno(TM)") && !mentions("has_word") && !mentions("untuned") && mentions("% of the best"));
}

TEST_CASE("a choice keeps its name when others come and go") {
  const auto header_for = [](const char* values) {
    const Family family = toy_family(fmt::format(R"({{"mr": {{"values": {}}}, "n0": {{"values": [8]}}}})", values));
    const auto time = [](const Config& config, const Problem& p) { return 1 + std::abs(value_in(config, "mr") - p.m); };
    return selector_source(fit_model({timings_from(family, {{{1, 8, 8}}, {{4, 8, 8}}}, time)}, {}), "gs");
  };
  CHECK_THAT(header_for("[1, 4]"), mentions("toy_mr1_n0_8{") && mentions("toy_mr4_n0_8{"));
  CHECK_THAT(header_for("[4]"), mentions("toy_mr4_n0_8{"));
}

TEST_CASE("every test that is more than a threshold, a flag or a remainder has words") {
  for (const Feature& feature : all_features()) {
    for (const double threshold : {1.0, 2.0}) {
      const Expression test = feature.test(threshold);
      const bool is_plain = test.op() == Op::name || test.op() == Op::equal || as_comparison(test, Op::less_equal);
      INFO(test.text());
      CHECK(test_in_words(test).empty() == is_plain);
    }
  }
  const auto words = [](const char* test) { return test_in_words(parse_expression(test)); };
  CHECK(words("4 * m <= 3 * k") == "m / k is at most 0.75");
  CHECK(words("ceil_div(m, 64) * ceil_div(n, 64) <= 132 / b") == "C has at most 132 tiles of 64 x 64");
  CHECK(words("256 * ceil_div(n, 64) <= 5 * n") == "whole tiles of 64 add at most 25% to n");
}

TEST_CASE("a header names the problem if only a fallback asks about it") {
  Model model = fit_model({timings_from(toy_family(R"({"x": {"values": [0]}})"), {{{8, 8, 8}}},
                                        [](const Config&, const Problem&) { return 1; })},
                          {});
  Tree& tree = model.selectors.at(0).tree;
  tree.choices.resize(3, tree.choices.front());
  tree.choices[0].needs_extension = true;
  tree.choices[1].guard = at_most("m", 64);
  tree.root.leaf = {{0}, {1, 2}};
  CHECK_THAT(selector_source(model, "gs"),
             mentions("select_tuned(const Problem& p, bool is_tuned_device)") && mentions("if (p.m <= 64) return"));
}

TEST_CASE("the header says where it came from", "[bulk]") {
  const Model model = fit_model({varied_timings()}, {});
  CHECK_THAT(selector_source(model, "gs"), mentions("// Desktop 9, f32") && mentions("// Driver: 1.0") &&
                                               mentions("of 7 configurations") && mentions("tree, cross-validated") &&
                                               mentions(model.selectors[0].evidence.digest));
}

TEST_CASE("a model gives the same header before and after it is saved", "[bulk]") {
  // A share of 0.81251 prints as 81.3%, and as 81.2% once it is rounded to four places.
  const Timings timings = timings_from(
      toy_family(R"({"x": {"values": [0, 1]}})"), {{{1, 8, 8}}, {{64, 8, 8}}},
      [](const Config& config, const Problem& p) { return (value_in(config, "x") == 0) == (p.m == 1) ? 0.81251 : 1; });
  for (const Model& model : {fit_model({timings}, {}), fit_model({varied_timings()}, {})}) {
    CHECK(selector_source(model, "gs") == selector_source(parse_model(model_text(model)), "gs"));
  }
}

TEST_CASE("names stay text in the header") {
  const Family family = toy_family(R"({"class": {"values": [3]}, "match": {"values": [4]}, "_x": {"values": [-5]}})");
  Timings timings = timings_from(family, {{{8, 8, 8}}}, [](const Config&, const Problem&) { return 1; });
  timings.device.name = "9 \"q\" */ ?\?/ @version@ é\n#error\\";
  timings.device.driver = "\\";
  Timings twin = timings;
  twin.device.name = "9 q version error";  // the same, as an identifier
  Model model = fit_model({timings, twin}, {});
  model.families.at(1).name = model.selectors[0].tree.choices[0].config.family =
      model.selectors[1].tree.choices[0].config.family = "none";

  Scratch scratch;
  scratch.add("selector.hpp", selector_source(model, "my::app"));
  const char* program = R"(
    #include "selector.hpp"
    #include <cstdio>
    int main(int, char** argv) {
      const auto c = my::app::select(my::app::find_target(argv[1]), my::app::DataType::f32, {1, 1, 1});
      std::printf("%d %d %d %d", c.class_, c.match_2, c.x, c.match == my::app::Match::device && c.kernel != my::app::KernelType::none);
    })";
  CHECK(compile_and_run("g++", scratch, program, timings.device.name) == "3 4 -5 1");
  check_all_languages(scratch.add("model.json", model_text(fit_model({timings, twin}, {}))),
                      {{timings.device.name, {}}}, {"device toy class=3 match=4 _x=-5"});
  for (const char* name : {"", "a b", "a::", "int", "x{}", "main", "size_t", "int32_t::gemm"}) {
    CHECK_THROWS_WITH(check_namespace(name), mentions("cannot be a C++ namespace"));
  }
}

TEST_CASE("a namespace may look like a standard type, as long as it is none") {
  for (const char* name : {"internal_t", "int_t", "uint128_t", "interval_t::gemm", "app::int32_t"}) {
    CHECK_NOTHROW(check_namespace(name));
  }
  for (const char* name :
       {"uint8_t", "int_least16_t", "uint_fast64_t", "intptr_t", "uintmax_t", "ptrdiff_t", "max_align_t"}) {
    CHECK_THROWS(check_namespace(name));
  }
}

TEST_CASE("the header fits work-groups as the executor does") {
  std::string program = R"(
    #include "selector.hpp"
    using namespace gemm_selector;
    constexpr bool is(WorkGroup a, WorkGroup b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
    constexpr Choice with(WorkGroup size, bool is_fixed = false) { return {"", KernelType::toy, size, is_fixed}; }
    static_assert(is(fit_work_group(with({16, 8, 8}), {}, {512, 512, 512}, 512), {8, 8, 8}), "");
    static_assert(is(fit_work_group(with({16, 8, 8}, true), {}, {512, 512, 512}, 512), {}), "");
    static_assert(is(fit_work_group(with({8, 8, 8}, true), {}, {512, 512, 512}, 512), {8, 8, 8}), "");
    int main() {}
  )";
  std::mt19937_64 random(1);
  const auto extent = [&](std::int64_t largest) {
    return Extent{random_size(random, largest), random_size(random, largest), random_size(random, largest)};
  };
  for (int i = 0; i < 300; ++i) {
    const Extent recommended = i % 2 == 0 ? extent(64) : Extent{};
    const Extent grid = extent(200);
    const Extent limits = extent(128);
    const std::int64_t total = random_size(random, 1024);
    const Extent fitted = shrink_work_group(i % 2 == 0 ? recommended : compute_work_group(grid), limits, total);
    program += fmt::format("static_assert(is(fit_work_group(with({{{}}}), {{{}}}, {{{}}}, {}), {{{}}}), \"\");\n",
                           fmt::join(recommended, ","), fmt::join(grid, ","), fmt::join(limits, ","), total,
                           fmt::join(fitted, ","));
  }
  Scratch scratch;
  const Timings timings =
      timings_from(toy_family("{}"), {{{8, 8, 8}}}, [](const Config&, const Problem&) { return 1; });
  scratch.add("selector.hpp", selector_source(fit_model({timings}, {}), kDefaultNamespace));
  CHECK(compile_and_run("g++", scratch, program).empty());
}

}  // namespace gemmsmith::testing
