// Interval arithmetic over expressions. A generated header has no overflow checks, so whatever it computes must be
// proven safe beforehand.
#pragma once

#include <optional>

#include "core/expression.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

inline constexpr Problem kLargestProblem{kMaxDimension, kMaxDimension, kMaxDimension, kMaxDimension};

/// Whether `test` names only members of a problem, and C++ can evaluate it without overflow or division by zero
/// for all sizes up to those of `largest`.
bool is_safe(const Expression& test, const Problem& largest = kLargestProblem);

/// `test` itself if it is safe; else `test` behind limits on the sizes that make it so; else nothing.
std::optional<Expression> made_safe(const Expression& test);

/// What is left to test of `guard` once all of `facts` are known to hold. It drops only the parts of the form `X <= c`
/// or `X <= c / Y` for which a fact has the same form and no larger c.
Expression not_implied(const Expression& guard, const std::vector<Expression>& facts);

}  // namespace gemmsmith
