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

/// Like `Expression::text`, but it writes the least and the greatest of two values as calls of these functions.
std::string text_with_calls(const Expression& expression, std::string_view min = "min", std::string_view max = "max");

/// An ASCII letter, a digit or an underscore.
bool is_word_character(char c);

/// Whether `text` can be a name: such characters, not starting with a digit.
bool is_identifier(std::string_view text);

}  // namespace gemmsmith
