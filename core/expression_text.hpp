// Reads expressions. Printing, its inverse, is `Expression::text`.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/expression.hpp"

namespace gemmsmith {

using Definitions = std::map<std::string, Expression, std::less<>>;

/// Accepts whole numbers, names, C's `! * / % + - < <= > >= == != && || ?:`, and the functions `min`, `max`,
/// `ceil_div` and `round_up`. Names in `definitions` are replaced. Throws an InputError with the column of a fault.
Expression parse_expression(std::string_view text, const Definitions& definitions = {});

/// Replaces the names that are in `definitions`.
Expression with_definitions(const Expression& expression, const Definitions& definitions);

/// The operators that languages spell differently. The defaults are C's.
struct Notation {
  std::string_view logical_not = "!", logical_and = "&&", logical_or = "||", divide = "/";
  std::string_view choose = "{0} ? {1} : {2}";
};

std::string text_in(const Notation& notation, const Expression& expression);

/// For printing. The least and the greatest of two values become calls of these functions, each held as a name.
Expression with_calls(const Expression& expression, std::string_view min = "min", std::string_view max = "max",
                      const Notation& notation = {});

/// An ASCII letter, a digit or an underscore.
bool is_word_character(char c);

/// Whether `text` can be a name: such characters, not starting with a digit.
bool is_identifier(std::string_view text);

}  // namespace gemmsmith
