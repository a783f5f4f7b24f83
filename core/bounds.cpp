#include "core/bounds.hpp"

#include <algorithm>
#include <limits>

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

struct Bounds {
  std::int64_t low;
  std::int64_t high;
  bool is_int;  ///< C++ gives small literals and truth values the type int, which overflows sooner
};

bool fits_int(std::int64_t value) { return value >= -kMaxDimension && value <= kMaxDimension; }

/// Lowers the limits in `maxima` by what `condition` says about them once it has held.
void assume(const Expression& condition, Scope& maxima) {
  const auto& parts = condition.operands();
  if (condition.op() == Op::logical_and) {
    for (const Expression& part : parts) assume(part, maxima);
  } else if (condition.op() == Op::less_equal && parts[0].op() == Op::name) {
    std::int64_t& limit = maxima.at(parts[0].name());
    limit = std::max<std::int64_t>(std::min(parts[1].constant().value_or(limit), limit), 1);
  }
}

std::optional<Bounds> combine(Op op, const Bounds& left, const Bounds& right) {
  if ((op == Op::divide || op == Op::remainder) && right.low <= 0) return std::nullopt;
  const bool is_int = left.is_int && right.is_int;
  if (op == Op::remainder) return Bounds{left.low < 0 ? 1 - right.high : 0, right.high - 1, is_int};
  // The other operators are monotonic in each operand, so the extremes lie at the corners.
  Bounds result{std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min(), is_int};
  for (const std::int64_t x : {left.low, left.high}) {
    for (const std::int64_t y : {right.low, right.high}) {
      const auto corner = compute(op, x, y);
      if (!corner || (is_int && !fits_int(*corner))) return std::nullopt;
      result.low = std::min(result.low, *corner);
      result.high = std::max(result.high, *corner);
    }
  }
  return result;
}

std::optional<Bounds> bounds_of(const Expression& expression, Scope maxima) {
  if (const auto value = expression.constant()) return Bounds{*value, *value, fits_int(*value)};
  if (expression.op() == Op::name) {
    const auto found = maxima.find(expression.name());
    if (found == maxima.end()) return std::nullopt;
    return is_size(found->first) ? Bounds{1, found->second, false} : Bounds{0, 1, true};
  }
  std::vector<Bounds> parts;
  for (const Expression& operand : expression.operands()) {
    const auto part = bounds_of(operand, maxima);
    if (!part) return std::nullopt;
    parts.push_back(*part);
    if (expression.op() == Op::logical_and) assume(operand, maxima);
  }
  if (is_condition(expression.op())) return Bounds{0, 1, true};
  if (expression.op() != Op::choose) return combine(expression.op(), parts[0], parts[1]);
  return Bounds{std::min(parts[1].low, parts[2].low), std::max(parts[1].high, parts[2].high),
                parts[1].is_int && parts[2].is_int};
}

}  // namespace

bool is_safe(const Expression& test, const Problem& largest) {
  return bounds_of(test, problem_scope(largest)).has_value();
}

std::optional<std::pair<std::int64_t, std::int64_t>> value_range(const Expression& expression) {
  const auto bounds = bounds_of(expression, problem_scope(kLargestProblem));
  return bounds ? std::optional(std::pair(bounds->low, bounds->high)) : std::nullopt;
}

std::optional<Expression> made_safe(const Expression& test) {
  if (is_safe(test)) return test;
  for (std::int64_t limit = std::int64_t{1} << 30; limit >= 1024; limit /= 2) {
    Expression limits(1);
    for (const std::string& name : test.names()) {
      if (is_size(name)) limits = both(limits, at_most(name, limit));
    }
    if (Expression limited = both(limits, test); is_safe(limited)) return limited;
  }
  return std::nullopt;
}

}  // namespace gemmsmith
