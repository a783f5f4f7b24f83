// The one list of a problem's fields. Its JSON, its columns in SQL and CSV, its text, its names in expressions and its
// struct in a generated header all follow from it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gemmsmith/problem.hpp"

namespace gemmsmith {

struct ProblemField {
  /// In the order of the alternatives of `member`.
  enum class Kind { size, dtype, flag };

  std::string_view name;
  std::variant<std::int64_t Problem::*, DataType Problem::*, bool Problem::*> member;
  bool is_required = false;       ///< in a table; the others have the defaults of `Problem`
  std::string_view changed = {};  ///< what `Problem::text` says of a flag that is not at its default
  std::string_view meaning = {};  ///< for the generated header, unless the name says it

  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(member.index()); }

  /// A flag is 0 or 1, and a data type its place in the enumeration.
  [[nodiscard]] std::int64_t get(const Problem& problem) const;
  void set(Problem& problem, std::int64_t value) const;
};

inline constexpr auto kProblemFields = std::to_array<ProblemField>({
    {.name = "m", .member = &Problem::m, .is_required = true},
    {.name = "n", .member = &Problem::n, .is_required = true},
    {.name = "k", .member = &Problem::k, .is_required = true},
    {.name = "b", .member = &Problem::b},
    {.name = "dtype", .member = &Problem::dtype},
    {.name = "trans_a", .member = &Problem::trans_a, .changed = "trans_a"},
    {.name = "trans_b", .member = &Problem::trans_b, .changed = "trans_b"},
    {.name = "rhs_constant",
     .member = &Problem::rhs_constant,
     .changed = "variable_rhs",
     .meaning = "B is packed once, ahead of the calls"},
});

std::vector<ProblemField> fields_of_kind(ProblemField::Kind kind);

/// Joined by commas, as for SQL and CSV.
std::string field_names(std::span<const ProblemField> fields = kProblemFields);

}  // namespace gemmsmith
