#include "heuristics/selector/model_file.hpp"

#include <nlohmann/json.hpp>

#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// if (m <= ...) x = 0, else x = 1 where n is even.
std::string small_model() {
  const Family family = toy_family(R"({"x": {"values": [0, 1]}})", R"("rules": ["n % (x + 1) == 0"],)");
  const auto time_us = [](const Config& config, const Problem& p) {
    return (value_in(config, "x") == 0) == (p.m < 10) ? 1 : 2;
  };
  return model_text(fit_model({timings_from(family, {{{1, 8, 8}}, {{100, 8, 8}}}, time_us)}, {}));
}

}  // namespace

TEST_CASE("a model reads back as it was written") {
  const std::string text = small_model();
  const Model model = parse_model(text);
  CHECK(model_text(model) == text);
  CHECK(Dispatcher(model, "Desktop 9").select({100, 8, 8}).choice->config.text == "toy x=1");
  CHECK(Dispatcher(model, "Desktop 9").select({100, 7, 8}).choice->config.text == "toy x=0");
}

TEST_CASE("a damaged model gets an error that names the field") {
  const auto [pointer, value, message] = GENERATE(table<std::string, std::string, std::string>({
      {"/format", R"("other")", "is not a gemmsmith model"},
      {"/version", "3", "has model version 3"},
      {"/selectors/0/dtype", R"("f64")", "selectors[0].dtype: unknown data type"},
      {"/selectors/0/device/compute_units", R"("many")", "selectors[0].device: compute_units: expected a whole number"},
      {"/selectors/0/tree/if", R"("m * n * k <= 5")",
       "selectors[0].tree.if: names something other than the problem, or could overflow"},
      {"/selectors/0/tree/if", R"x("system(0, 0)")x", "selectors[0].tree.if: unknown function"},
      {"/selectors/0/tree/then/choice", "9", "selectors[0].tree.then.choice: expected a whole number from 0 to 1"},
      {"/selectors/0/tree/else/fallback", "1", "selectors[0].tree.else.fallback: must be a choice without a guard"},
      {"/selectors/0/choices/0/family", R"("lost")", "selectors[0].choices[0].family: is not listed"},
      {"/selectors", "[]", "selectors: expected at least one entry"},
  }));
  Json model = parse_json(small_model());
  model[Json::json_pointer(pointer)] = parse_json(value);
  CHECK_THROWS_WITH(parse_model(json_text(model)), mentions(message));
}

TEST_CASE("other files are no models") {
  CHECK_THROWS_WITH(parse_model(GENERATE("", "[1]", "{}", "SQLite format 3")), mentions("is not a gemmsmith model"));
  CHECK_THROWS_WITH(parse_model(std::string(100000, '[')), mentions("levels deep"));
}

}  // namespace gemmsmith::testing
