// One header for many devices: which tree each name gets, in `query` and in the compiled header.

#include "heuristics/selector/dispatch.hpp"

#include <fmt/format.h>

#include "codegen/source/selector.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/model_file.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/generated.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// Each tree is known by its x. On the G715, x = 9 is faster still, and needs the matrix unit.
Model many_devices() {
  const Family family =
      toy_family(R"({"x": {"values": [1, 2, 3, 4, 5, 6, 7, 9]}})", R"("rules": ["x != 9 || cl_arm_matrix_multiply"],)");
  std::vector<Timings> all;
  for (const auto& [name, dtype] : {std::pair("Mali-G72 r0p3", DataType::f32),
                                    {"Mali-G77 MC9 r0p1", DataType::f32},
                                    {"Mali-G77 MC9 r0p1", DataType::f16},
                                    {"Mali-G715 r0p0", DataType::f32},
                                    {"NVIDIA H100 PCIe", DataType::f32},
                                    {"Desktop 9", DataType::f32},
                                    {"pthread-haswell-AMD EPYC", DataType::f32}}) {
    Timings& timings = all.emplace_back(Timings{{.name = name}, dtype, {{"toy", family}}, {{{.dtype = dtype}}}});
    timings.configs = {family.configure({std::ssize(all)}), family.configure({9})};
    timings.attempts = {{0, 0, Status::ok, 2}};
    if (timings.device.name != mali_like().name) continue;
    timings.device = mali_like();
    timings.attempts.push_back({0, 1, Status::ok, 1});
  }
  return parse_model(model_text(fit_model(all, {})));
}

struct Expected {
  const char* name;
  DataType dtype;
  Match match;
  int x;
};

const std::vector<Expected> kExpected{
    {"Mali-G72 r0p3", DataType::f32, Match::device, 1},
    {"Mali-G72", DataType::f32, Match::device, 1},
    {"mali-g77 r1p0", DataType::f16, Match::device, 3},
    {"Mali-G715 r0p0", DataType::f32, Match::device, 9},
    {"Mali-G715-Immortalis MC11 r1p2", DataType::f32, Match::device, 9},
    {"Mali-TTRX r0p0", DataType::f32, Match::device, 2},
    {"Mali-LODX r0p0", DataType::f32, Match::architecture, 4},
    {"cpu-znver3-AMD Ryzen 9 5950X", DataType::f32, Match::architecture, 7},
    {"Mali-G76 r0p0", DataType::f32, Match::architecture, 1},
    {"Mali-G78 r1p1", DataType::f32, Match::architecture, 2},   // the nearer of two
    {"Mali-G710 r0p0", DataType::f32, Match::architecture, 4},  // without the matrix unit
    {"Mali-G715 r0p0", DataType::f16, Match::architecture, 3},
    {"NVIDIA H100 80GB HBM3", DataType::f32, Match::architecture, 5},
    {"NVIDIA H200", DataType::f32, Match::architecture, 5},
    {"cpu-haswell-Intel(R) Core(TM) i7-8650U", DataType::f32, Match::architecture, 7},
    {"cpu-skylake-avx512-AMD Ryzen 5 7600", DataType::f32, Match::architecture, 7},
    {"Intel(R) HD Graphics Haswell GT2 Mobile", DataType::f32, Match::generic, 0},
    {"Mali-G725 r0p0", DataType::f32, Match::generic, 0},  // no G72
    {"Mali-G720", DataType::f32, Match::generic, 0},
    {"Mali-G7", DataType::f32, Match::generic, 0},
    {"Mali-G76 r0p0", DataType::f16, Match::generic, 0},
    {"NVIDIA G72", DataType::f32, Match::generic, 0},
    {"NVIDIA A100", DataType::f32, Match::generic, 0},
    {"Desktop 90", DataType::f32, Match::generic, 0},
    {"", DataType::f32, Match::generic, 0},
    {"Desktop 9", DataType::f16, Match::none, 0},
    {"Mali-G72 r0p3", DataType::f16, Match::none, 0},
    {"Mali-G710", DataType::qasymm8, Match::none, 0},
};

}  // namespace

TEST_CASE("a device gets its own tree, else its nearest relative's, else the generic choice") {
  const Model model = many_devices();
  for (const auto& [name, dtype, match, x] : kExpected) {
    INFO(name << " in " << name_of(dtype));
    const Answer answer = Dispatcher(model, name).select({.dtype = dtype});
    REQUIRE(name_of(answer.match) == name_of(match));
    if (x != 0) CHECK(value_in(answer.choice->config, "x") == x);
    if (match == Match::generic) CHECK(answer.choice->config.family == "native");
  }
  CHECK_THROWS_WITH(Dispatcher(model, "Desktop 9").require({.dtype = DataType::f16}), mentions("the model has no f16"));
}

TEST_CASE("the generated selectors dispatch as query does") {
  const Model model = many_devices();
  std::vector<Question> questions;
  for (const Expected& each : kExpected) questions.push_back({each.name, {.dtype = each.dtype}});
  for (const Chip& chip : chips()) {
    questions.push_back(
        {fmt::format("{}-{} r0p0", chip.brand_words.back(), fmt::join(chip.spellings.back(), " ")), {}});
  }
  std::vector<std::string> answers;
  for (const Question& question : questions) {
    const Answer answer = Dispatcher(model, question.device).select(question.problem);
    answers.push_back(
        fmt::format("{} {}", name_of(answer.match), answer.choice != nullptr ? answer.choice->config.text : ""));
  }
  Scratch scratch;
  check_all_languages(scratch.add("model.json", model_text(model)), questions, answers, R"(
    static_assert(gs::find_target("Mali-G610").match == gs::Match::architecture, "");
    struct Typed { int m, n, k, b, dtype; bool trans_a, trans_b, rhs_constant; };
    static_assert(gs::select(gs::find_target("Mali-G77"), Typed{1, 1, 1, 1, 1, false, false, true}).x == 3, "in f16");)");
}

TEST_CASE("every language tells Adrenos apart by their versions") {
  const Family family = toy_family(R"({"x": {"values": [1, 2]}})");
  std::vector<Timings> all;
  for (const char* name : {"QUALCOMM Adreno(TM) 740", "QUALCOMM Adreno(TM)"}) {
    Timings& timings = all.emplace_back(Timings{{.name = name}, DataType::f32, {{"toy", family}}, {{}}});
    timings.configs = {family.configure({std::ssize(all)})};
    timings.attempts = {{0, 0, Status::ok, 2}};
  }
  Scratch scratch;
  check_all_languages(scratch.add("model.json", model_text(fit_model(all, {}, {"none"}))),
                      {{"QUALCOMM Adreno(TM)", {}, "OpenCL 3.0 Adreno(TM) 740"},
                       {"QUALCOMM Adreno(TM) ", {}, "OpenCL 2.0 Adreno(TM) 640"},
                       {"QUALCOMM Adreno(TM) 750", {}},
                       {"Desktop", {}, "Adreno(TM) 740"}},
                      {"device toy x=1", "device toy x=2", "architecture toy x=1", "none "});
}

}  // namespace gemmsmith::testing
