// What users bring: files in any dress, names of any kind, their locale, and too much of anything.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "core/expression_text.hpp"
#include "heuristics/fit/candidates.hpp"
#include "heuristics/timings/winners.hpp"
#include "kernels/launch_plan.hpp"
#include "support/csv.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::testing {
namespace {

using Table = std::vector<Words>;

/// The same table in a random mixture of the ways in which people and their programs save one.
class Dresser {
 public:
  explicit Dresser(std::uint32_t seed) : random_(seed) {}

  std::string dress(const Table& table) {
    std::vector<std::size_t> order(table.front().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    std::string text = one_of({"", "\xEF\xBB\xBF"}) + one_of({"", "Timings, March; final" + end_});
    for (const Words& row : table) {
      Words fields;
      for (const std::size_t column : order) fields.push_back(dress(row[column], &row == &table.front()));
      text += one_of({"", "", end_, "# a \"comment" + end_, delimiter_ + delimiter_ + end_});
      text += fmt::format("{}{}", fmt::join(fields, delimiter_), &row == &table.back() ? one_of({"", end_}) : end_);
    }
    return text;
  }

 private:
  std::string one_of(const Words& choices) { return choices[random_() % choices.size()]; }

  std::string dress(std::string field, bool is_heading) {
    if (is_heading && random_() % 2 == 0) std::ranges::transform(field, field.begin(), ::toupper);
    if (field == "true") field = one_of({"1", "TRUE", "True", "yes", "Y"});
    if (field == "false") field = one_of({"0", "FALSE", "no"});
    if (field == "1024") field += one_of({"", ".0", ".00"});
    std::ranges::replace(field, '.', has_decimal_comma_ ? ',' : '.');
    if (field.find(delimiter_) != std::string::npos || random_() % 3 == 0) field = '"' + field + '"';
    return one_of({"", " "}) + field + one_of({"", "  "});
  }

  std::mt19937 random_;
  std::string delimiter_ = one_of({",", ";", "\t"});
  std::string end_ = one_of({"\n", "\r\n", "\r"});
  bool has_decimal_comma_ = random_() % 2 == 0;
};

std::string timings_in(const std::string& text) {
  const Timings timings = runs_in(text, DataType::f32).at(0).timings;
  std::string cells;
  for (const auto& [shape, config, status, time_us, comparison, fastest_us, private_bytes] : timings.attempts) {
    cells += fmt::format("{} {} {}; ", timings.shapes[shape].problem.text(), timings.configs[config].text, time_us);
  }
  return cells;
}

std::string repeated_text(const std::string& text, std::size_t times) {
  return fmt::format("{}", fmt::join(Words(times, text), ""));
}

}  // namespace

TEST_CASE("shapes and timings read the same in any mixture of the ways to save them") {
  const Table table{{"m", "n", "k", "trans_b", "config", "time_ms"},
                    {"1", "1024", "27", "true", "tile 4", "0.125"},
                    {"1024", "8", "1024", "false", "other", "12.5"}};
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    const std::string text = Dresser(seed).dress(table);
    INFO(text);
    REQUIRE(timings_in(text) == "1x1024x27 trans_b tile 4 125; 1024x8x1024 other 12500; ");
    const std::vector<Shape> shapes = workload_in(text).shapes;
    REQUIRE(shapes.size() == 2);
    REQUIRE((shapes[0].problem.text() == "1x1024x27 trans_b" && shapes[1].problem.text() == "1024x8x1024"));
  }
  CHECK_THROWS_WITH(timings_in("\n1,2,3,0.5\n"), mentions("a timing table needs a header"));
}

TEST_CASE("a locale with decimal commas changes nothing", "[bulk]") {
  Scratch scratch;
  REQUIRE(run_program({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch / "de_DE"}).status == 0);
  const std::string table = scratch.add("größe.csv", "m,n,k,few,many\n1,2048,8,0.5,1.25\n4000,2048,8,1234.5,2.25\n");
  const auto results_in = [&](const std::string& locale) {
    const std::string script = R"(mkdir "$2" && cd "$2" && "$0" run --replay "$1" --out . --budget 1.5m >/dev/null &&
                                  cat model.json selector.hpp && "$0" export --db timings.db | cut -d, -f1-10)";
    const Finished finished = run_program({"env", "LOCPATH=" + scratch / "", "LC_ALL=" + locale, "sh", "-c", script,
                                           built_program("gemmsmith"), table, scratch / ("in " + locale)});
    REQUIRE(finished.status == 0);
    return finished.out;
  };
  REQUIRE(run_program({"env", "LOCPATH=" + scratch / "", "LC_ALL=de_DE", "locale", "decimal_point"}).out == ",\n");
  CHECK(results_in("de_DE") == results_in("C"));
}

TEST_CASE("awkward names in a table stay text through import, export, fit, the header and query") {
  const std::string name =
      GENERATE("=1+1", "a \"b\", c", "*/ #error", "ends with \\", "class", "INT32_MAX", "'; DROP TABLE run; --");
  Scratch scratch;
  const std::string table = scratch.add(
      "t.csv", fmt::format("m,n,k,time_us,device,family,label,{0}\n8,8,8,5,{0},{0},{0},7\n", csv_text(name)));
  REQUIRE(gemmsmith({"run", "--replay", table, "--out", scratch / ""}).status == 0);
  const Record row = exported(scratch / "timings.db").at(0);
  for (const char* column : {"device", "family", "label"}) {
    CHECK(text_of_csv_field(row.at(column)) == name);
    CHECK_FALSE(row.at(column).starts_with('='));
  }
  const Json answer =
      parse_json(gemmsmith({"query", "--model", scratch / "model.json", "--shape", "1x1x1", "--json"}).out);
  CHECK(answer[0]["parameters"] == Json{{name, 7}});
  const char* program = R"(
    #include "selector.hpp"
    #include <cstdio>
    namespace gs = gemm_selector;
    int main(int, char** argv) { std::puts(gs::select(gs::find_target(argv[1]), gs::DataType::f32, {1, 1, 1}).config); })";
  CHECK(compile_and_run("g++", scratch, program, name) == name + " " + name + "=7\n");
}

TEST_CASE("only identifiers and numbers reach the build options") {
  for (const std::string name : {"x -w", R"(x\"y)", R"(x\\)", "=x", "*/"}) {
    CHECK_THROWS_WITH(toy_family(R"({")" + name + R"(": {"values": [1]}})"), mentions("a name consists of"));
    CHECK_THROWS_WITH(toy_family("{}", "", R"({")" + name + R"(": 1})"), mentions("a name consists of"));
  }
  const Family family = toy_family("{}");
  const Device device{.name = "\" -w", .extensions = {"cl_x_integer_dot_product\"-w"}};
  CHECK(make_plan(Kernel(family, family.configure({}), device, DataType::f32), {}).launches[0].program.options ==
        "-cl-std=CL1.2 -DDTYPE_F32 -DNVIDIA_SM=0");
}

TEST_CASE("past a stated limit comes a refusal") {
  Scratch scratch;
  CHECK_THAT(gemmsmith({"generate", "--model", "/dev/zero", "--out", scratch / "s.hpp"}).err,
             mentions("limit of 64 MiB"));

  std::string table = "m,n,k,time\n";
  for (int m = 1; m <= 100'001; ++m) table += fmt::format("{},1,1,1\n", m);
  CHECK_THROWS_WITH(workload_in(table), mentions("line 100002: more than the limit of 100000"));
  CHECK_THROWS_WITH(timings_in(table.replace(6, 4, "fast")), mentions("line 100002: more than the limit of 100000"));

  CHECK_THROWS_WITH(parse_expression(repeated_text("(", 100'000)), mentions("nested too deeply"));
  CHECK_THROWS_AS(parse_expression("m" + repeated_text(" + m", 100'000)), InputError);
  CHECK_THROWS_WITH(parse_json(repeated_text("[", 100'000)), mentions("more than 128 levels"));
  CHECK_THROWS_WITH(parse_json("{" + repeated_text(R"("a": 1,)", 100'000)), mentions("more than 1000 members"));
}

TEST_CASE("an input that never ends is refused, in little memory", "[slow][bulk]") {
  const auto [source, message] = GENERATE(table<std::string, std::string>({
      {"cat /dev/zero", "not UTF-8"},
      {"yes | tr -d '\\n'", "/dev/stdin: line 1: "},
      {"echo m,n,k,x; echo '1,1,\"'; yes", "line 2: a quote is opened and never closed"},
      {"yes \"$(seq -s ' ' 100)\"", "line 1: expected a header"},
      {"echo m,n,k,x; seq -f '%.0f,1,1,1' inf", "more than the limit of 100000 different shapes"},
  }));
  Scratch scratch;
  for (const char* command : {"shapes /dev/stdin", "import /dev/stdin --db \"$1\""}) {
    const Finished finished =
        run_program({"sh", "-c", fmt::format("({}) | (ulimit -d 200000; \"$0\" {})", source, command),
                     built_program("gemmsmith"), scratch / "t.db"});
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, mentions(message));
  }
}

TEST_CASE("a table of very many configurations keeps the promising ones, and each shape's best time") {
  Timings timings{desktop_gpu(), DataType::f32, {{"toy", toy_family("{}")}}};
  constexpr std::size_t kShapes = 100'000;
  for (std::size_t i = 0; i < kShapes; ++i) timings.shapes.push_back({{static_cast<std::int64_t>(i + 1), 1, 1}});
  for (std::size_t i = 0; i < 200; ++i) {
    timings.configs.push_back({"toy", {}, std::to_string(i)});
    // Each wins one shape, narrowly. The last comes second on all of them.
    timings.attempts.push_back({i, i, Status::ok, 99});
    timings.attempts.push_back({i, 199, Status::ok, 100});
  }
  const CandidateTable table(timings);
  CHECK(table.candidates.size() == 80);
  CHECK(table.best_us[150] == 99);
  CHECK(table.winner(150)->choice.config.text == "199");
  CHECK(winners_on("Desktop 9", {timings}).at({151, 1, 1}).front().choice.config.text == "150");
}

}  // namespace gemmsmith::testing
