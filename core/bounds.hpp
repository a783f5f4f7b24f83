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

/// The least and the greatest value that it can have; nothing if it is not safe.
std::optional<std::pair<std::int64_t, std::int64_t>> value_range(const Expression& expression);

/// `test` itself if it is safe; else `test` behind limits on the sizes that make it so; else nothing.
std::optional<Expression> made_safe(const Expression& test);

}  // namespace gemmsmith
