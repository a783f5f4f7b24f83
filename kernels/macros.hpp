// The macros of a stage: reading them from a manifest, and keeping its sources from defining them a second time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/family.hpp"
#include "support/json_field.hpp"

namespace gemmsmith {

/// Reads a field, or else the given part of its text.
using ExpressionReader = std::function<Expression(const JsonField& field, std::optional<std::string_view> part)>;

/// One member of a stage's "defines": an expression, the name of a type, an object, or a list of objects of which the
/// first that applies is taken. `is_own` says whether a name is one of the manifest's.
std::vector<Define> read_defines(const JsonField& field, const ExpressionReader& read,
                                 const std::function<bool(const std::string&)>& is_own);

/// A source's own `#define` would win over a build's, and make all its values build alike. With `overrides` such a line
/// loses its effect. Otherwise it fails the build, if the macro varies and the compiler reaches the line.
std::string without_redefinitions(std::string_view source, const std::vector<Define>& defines, bool overrides);

/// Throws an InputError if every build of the stage would fail for that reason.
void require_no_redefinition(const Stage& stage);

}  // namespace gemmsmith
