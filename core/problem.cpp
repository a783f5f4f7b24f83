#include "core/problem.hpp"

#include <nlohmann/json.hpp>

#include "support/json_field.hpp"

namespace gemmsmith {

double Problem::flops() const { return 2 * static_cast<double>(m * n) * static_cast<double>(k * b); }

std::string Problem::text() const {
  std::string text = fmt::format("{}x{}x{}", m, n, k);
  if (b != 1) text += fmt::format("x{}", b);
  if (trans_a) text += " trans_a";
  if (trans_b) text += " trans_b";
  if (!rhs_constant) text += " variable_rhs";
  return text;
}

void check_sizes(const Problem& problem) {
  for (const std::int64_t size : {problem.m, problem.n, problem.k, problem.b}) {
    if (size < 1 || size > kMaxDimension) throw InputError("m, n, k and b must lie between 1 and {}", kMaxDimension);
  }
}

void to_json(Json& json, const Problem& problem) {
  json = {{"m", problem.m},
          {"n", problem.n},
          {"k", problem.k},
          {"b", problem.b},
          {"dtype", name_of(problem.dtype)},
          {"trans_a", problem.trans_a},
          {"trans_b", problem.trans_b},
          {"rhs_constant", problem.rhs_constant}};
}

void from_json(const Json& json, Problem& problem) {
  const auto size = [&](const char* name) { return JsonField(json)[name].integer(1, kMaxDimension); };
  problem = {.m = size("m"),
             .n = size("n"),
             .k = size("k"),
             .b = size("b"),
             .dtype = parse_data_type(json.at("dtype").get<std::string>()),
             .trans_a = json.at("trans_a"),
             .trans_b = json.at("trans_b"),
             .rhs_constant = json.at("rhs_constant")};
}

Layout Layout::dense(const Problem& problem) {
  return {.a = {0, problem.trans_a ? problem.m : problem.k, problem.m * problem.k},
          .b = {0, problem.trans_b ? problem.k : problem.n, problem.k * problem.n},
          .c = {0, problem.n, problem.m * problem.n}};
}

}  // namespace gemmsmith
