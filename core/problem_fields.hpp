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
  /// A `name` is a value of an enumeration, which files hold as text.
  enum class Kind { size, flag, name };

  std::string_view name;
  std::variant<std::int64_t Problem::*, bool Problem::*, DataType Problem::*, Activation Problem::*> member;
  bool is_required = false;       ///< in a table; the others have the defaults of `Problem`
  std::string_view changed = {};  ///< what `Problem::text` says of a flag that is not at its default
  bool is_of_epilogue = false;    ///< older files may lack it

  [[nodiscard]] constexpr Kind kind() const {
    if (std::holds_alternative<std::int64_t Problem::*>(member)) return Kind::size;
    return std::holds_alternative<bool Problem::*>(member) ? Kind::flag : Kind::name;
  }
  /// Whether trees and rules can test it.
  [[nodiscard]] constexpr bool is_variable() const { return kind() != Kind::name && !is_of_epilogue; }

  /// A flag is 0 or 1, and a name its place in the enumeration.
  [[nodiscard]] std::int64_t get(const Problem& problem) const;
  void set(Problem& problem, std::int64_t value) const;

  /// For the kind `name`. `set_name` throws an InputError that lists the valid ones.
  [[nodiscard]] std::string get_name(const Problem& problem) const;
  void set_name(Problem& problem, std::string_view text) const;
};

inline constexpr auto kProblemFields = std::to_array<ProblemField>({
    {.name = "m", .member = &Problem::m, .is_required = true},
    {.name = "n", .member = &Problem::n, .is_required = true},
    {.name = "k", .member = &Problem::k, .is_required = true},
    {.name = "b", .member = &Problem::b},
    {.name = "dtype", .member = &Problem::dtype},
    {.name = "trans_a", .member = &Problem::trans_a, .changed = "trans_a"},
    {.name = "trans_b", .member = &Problem::trans_b, .changed = "trans_b"},
    {.name = "rhs_constant", .member = &Problem::rhs_constant, .changed = "variable_rhs"},
    {.name = "bias", .member = &Problem::bias, .changed = "bias", .is_of_epilogue = true},
    {.name = "activation", .member = &Problem::activation, .is_of_epilogue = true},
    {.name = "residual", .member = &Problem::residual, .changed = "residual", .is_of_epilogue = true},
    {.name = "float_output", .member = &Problem::float_output, .changed = "float_output", .is_of_epilogue = true},
    {.name = "gate", .member = &Problem::gate, .changed = "gate", .is_of_epilogue = true},
});

/// Those that are no part of the epilogue.
std::vector<ProblemField> fields_of_kind(ProblemField::Kind kind);
std::vector<ProblemField> epilogue_fields();

/// Joined by commas, as for SQL and CSV.
std::string field_names(std::span<const ProblemField> fields = kProblemFields);

}  // namespace gemmsmith
