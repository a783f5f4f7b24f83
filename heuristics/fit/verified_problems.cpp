#include "heuristics/fit/verified_problems.hpp"

#include <array>

namespace gemmsmith {
namespace {

/// `yes` where the flag is set, and else `no`.
Expression by_flag(const char* name, const Expression& yes, const Expression& no) {
  const Expression flag = Expression::variable(name);
  const Expression unset = Expression::apply(Op::logical_not, {flag});
  const auto where = [](const Expression& test, const Expression& then) {
    return then.constant() == 1 ? test : both(test, then);
  };
  if (yes.text() == no.text()) return yes;
  if (yes.constant() == 0) return where(unset, no);
  if (no.constant() == 0) return where(flag, yes);
  if (yes.constant() == 1) return Expression::apply(Op::logical_or, {flag, no});
  if (no.constant() == 1) return Expression::apply(Op::logical_or, {unset, yes});
  return Expression::apply(Op::choose, {flag, yes, no});
}

/// What was timed with one pair of transposes.
struct Timed {
  bool has_constant_rhs = false, has_changing_rhs = false, has_batches = false;

  [[nodiscard]] Expression condition() const {
    const Expression batches = has_batches ? Expression(1) : at_most("b", 1);
    return by_flag("rhs_constant", has_constant_rhs ? batches : Expression(0),
                   has_changing_rhs ? batches : Expression(0));
  }
};

}  // namespace

Expression verified_problems(const std::vector<Shape>& shapes, const std::vector<Cell>& cells,
                             const TransposeSet& checked, const Expression& guard) {
  std::array<Timed, 4> timed{};
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    if (!cells[shape].is_timed()) continue;
    const Problem& problem = shapes[shape].problem;
    Timed& own = timed.at(place_of_transposes(problem));
    (problem.rhs_constant ? own.has_constant_rhs : own.has_changing_rhs) = true;
    own.has_batches = own.has_batches || problem.b > 1;
  }
  const auto with = [&](bool trans_a, bool trans_b) -> std::optional<Expression> {
    const std::size_t place = place_of_transposes({.trans_a = trans_a, .trans_b = trans_b});
    if (guard.substitute({{"trans_a", trans_a}, {"trans_b", trans_b}}).constant() == 0) return std::nullopt;
    return checked[place] ? Expression(1) : timed.at(place).condition();
  };
  // Where the guard excludes one side, the other may stand for both.
  const auto merged = [](const char* name, const std::optional<Expression>& yes, const std::optional<Expression>& no) {
    if (yes && no) return std::optional(by_flag(name, *yes, *no));
    return yes ? yes : no;
  };
  return merged("trans_a", merged("trans_b", with(true, true), with(true, false)),
                merged("trans_b", with(false, true), with(false, false)))
      .value_or(Expression(0));
}

}  // namespace gemmsmith
