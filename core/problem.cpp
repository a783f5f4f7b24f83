#include "core/problem.hpp"

#include <nlohmann/json.hpp>

#include "core/epilogue.hpp"
#include "core/problem_fields.hpp"
#include "support/json_field.hpp"

namespace gemmsmith {

double Problem::flops() const { return 2 * static_cast<double>(m * n) * static_cast<double>(k * b); }

std::string Problem::text() const {
  std::string text = fmt::format("{}x{}x{}", m, n, k);
  if (b != 1) text += fmt::format("x{}", b);
  for (const ProblemField& field : kProblemFields) {
    if (field.get(*this) == field.get({})) continue;
    if (field.kind() == ProblemField::Kind::flag) text.append(" ").append(field.changed);
    if (field.kind() == ProblemField::Kind::name && field.is_of_epilogue) {
      text.append(" ").append(field.get_name(*this));
    }
  }
  return text;
}

void check_problem(const Problem& problem) {
  for (const std::int64_t size : {problem.m, problem.n, problem.k, problem.b}) {
    if (size < 1 || size > kMaxDimension) throw InputError("m, n, k and b must lie between 1 and {}", kMaxDimension);
  }
  if (static_cast<std::size_t>(problem.dtype) >= kDataTypes.size()) {
    throw InputError("{} is no value of DataType", static_cast<int>(problem.dtype));
  }
  if (static_cast<std::size_t>(problem.activation) >= kActivationNames.size()) {
    throw InputError("{} is no value of Activation", static_cast<int>(problem.activation));
  }
}

StoredShape stored_a(const Problem& problem) {
  return problem.trans_a ? StoredShape{problem.k, problem.m} : StoredShape{problem.m, problem.k};
}

StoredShape stored_b(const Problem& problem) {
  if (!is_b_transposed(problem)) return {problem.k, problem.n};
  const std::int64_t block = info(problem.dtype).b.block_size;
  return {problem.n, (problem.k + block - 1) / block * block};
}

std::set<DataType> dtypes_of(std::span<const Shape> shapes) {
  std::set<DataType> dtypes;
  for (const Shape& shape : shapes) dtypes.insert(shape.problem.dtype);
  return dtypes;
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
      case name: value = field.get_name(problem); break;
      case flag: value = field.get(problem) != 0; break;
    }
  }
}

void from_json(const Json& json, Problem& problem) {
  using enum ProblemField::Kind;
  for (const ProblemField& field : kProblemFields) {
    if (field.is_of_epilogue && !json.contains(field.name)) continue;
    const JsonField value = JsonField(json)[std::string(field.name)];
    switch (field.kind()) {
      case size: field.set(problem, value.integer(1, kMaxDimension)); break;
      case name: field.set_name(problem, value.string()); break;
      case flag: field.set(problem, value.json().get<bool>()); break;
    }
  }
}

Layout Layout::dense(const Problem& problem) {
  const auto packed = [](StoredShape shape) { return MatrixLayout{0, shape.columns, shape.rows * shape.columns}; };
  return {packed(stored_a(problem)), packed(stored_b(problem)), packed({problem.m, problem.n})};
}

}  // namespace gemmsmith
