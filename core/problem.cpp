#include "core/problem.hpp"

#include <nlohmann/json.hpp>

#include "core/problem_fields.hpp"
#include "support/json_field.hpp"

namespace gemmsmith {

double Problem::flops() const { return 2 * static_cast<double>(m * n) * static_cast<double>(k * b); }

std::string Problem::text() const {
  std::string text = fmt::format("{}x{}x{}", m, n, k);
  if (b != 1) text += fmt::format("x{}", b);
  for (const ProblemField& field : kProblemFields) {
    if (!field.changed.empty() && field.get(*this) != field.get({})) text.append(" ").append(field.changed);
  }
  return text;
}

void check_sizes(const Problem& problem) {
  for (const std::int64_t size : {problem.m, problem.n, problem.k, problem.b}) {
    if (size < 1 || size > kMaxDimension) throw InputError("m, n, k and b must lie between 1 and {}", kMaxDimension);
  }
}

std::vector<Problem> problems_of(std::span<const Shape> shapes) {
  std::vector<Problem> problems;
  for (const Shape& shape : shapes) problems.push_back(shape.problem);
  return problems;
}

void to_json(Json& json, const Problem& problem) {
  using enum ProblemField::Kind;
  for (const ProblemField& field : kProblemFields) {
    Json& value = json[std::string(field.name)];
    switch (field.kind()) {
      case size: value = field.get(problem); break;
      case dtype: value = name_of(problem.dtype); break;
      case flag: value = field.get(problem) != 0; break;
    }
  }
}

void from_json(const Json& json, Problem& problem) {
  using enum ProblemField::Kind;
  for (const ProblemField& field : kProblemFields) {
    const JsonField value = JsonField(json)[std::string(field.name)];
    switch (field.kind()) {
      case size: field.set(problem, value.integer(1, kMaxDimension)); break;
      case dtype: problem.dtype = parse_data_type(value.string()); break;
      case flag: field.set(problem, value.json().get<bool>()); break;
    }
  }
}

Layout Layout::dense(const Problem& problem) {
  return {.a = {0, problem.trans_a ? problem.m : problem.k, problem.m * problem.k},
          .b = {0, problem.trans_b ? problem.k : problem.n, problem.k * problem.n},
          .c = {0, problem.n, problem.m * problem.n}};
}

}  // namespace gemmsmith
