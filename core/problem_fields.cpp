#include "core/problem_fields.hpp"

#include <algorithm>
#include <iterator>

namespace gemmsmith {

std::int64_t ProblemField::get(const Problem& problem) const {
  return std::visit([&](auto field) { return static_cast<std::int64_t>(problem.*field); }, member);
}

void ProblemField::set(Problem& problem, std::int64_t value) const {
  std::visit([&]<typename Value>(Value Problem::*field) { problem.*field = static_cast<Value>(value); }, member);
}

std::vector<ProblemField> fields_of_kind(ProblemField::Kind kind) {
  std::vector<ProblemField> fields;
  std::ranges::copy_if(kProblemFields, std::back_inserter(fields),
                       [&](const ProblemField& field) { return field.kind() == kind; });
  return fields;
}

std::string field_names(std::span<const ProblemField> fields) {
  std::string names;
  for (const ProblemField& field : fields) names.append(names.empty() ? "" : ",").append(field.name);
  return names;
}

}  // namespace gemmsmith
