#include "core/problem_fields.hpp"

#include <algorithm>
#include <iterator>

#include "core/epilogue.hpp"

namespace gemmsmith {

std::int64_t ProblemField::get(const Problem& problem) const {
  return std::visit([&](auto field) { return static_cast<std::int64_t>(problem.*field); }, member);
}

void ProblemField::set(Problem& problem, std::int64_t value) const {
  std::visit([&]<typename Value>(Value Problem::*field) { problem.*field = static_cast<Value>(value); }, member);
}

std::string ProblemField::get_name(const Problem& problem) const {
  const bool is_dtype = std::holds_alternative<DataType Problem::*>(member);
  return std::string(is_dtype ? name_of(problem.dtype) : name_of(problem.activation));
}

void ProblemField::set_name(Problem& problem, std::string_view text) const {
  if (std::holds_alternative<DataType Problem::*>(member)) {
    problem.dtype = parse_data_type(text);
  } else {
    problem.activation = parse_activation(text);
  }
}

std::vector<ProblemField> fields_of_kind(ProblemField::Kind kind) {
  std::vector<ProblemField> fields;
  std::ranges::copy_if(kProblemFields, std::back_inserter(fields),
                       [&](const ProblemField& field) { return field.kind() == kind && !field.is_of_epilogue; });
  return fields;
}

std::vector<ProblemField> epilogue_fields() {
  std::vector<ProblemField> fields;
  std::ranges::copy_if(kProblemFields, std::back_inserter(fields), &ProblemField::is_of_epilogue);
  return fields;
}

std::string field_names(std::span<const ProblemField> fields) {
  std::string names;
  for (const ProblemField& field : fields) names.append(names.empty() ? "" : ",").append(field.name);
  return names;
}

}  // namespace gemmsmith
