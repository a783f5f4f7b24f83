#include "core/path_facts.hpp"

#include <algorithm>

#include "core/bounds.hpp"
#include "core/variables.hpp"

namespace gemmsmith {
namespace {

/// For `X <= c` and `X <= c / Y` with a positive Y: the text of X and Y, and c.
std::optional<std::pair<std::string, std::int64_t>> as_upper_limit(const Expression& test) {
  if (test.op() != Op::less_equal) return std::nullopt;
  const Expression& right = test.operands()[1];
  const bool is_quotient = right.op() == Op::divide && is_safe(right);
  const auto limit = (is_quotient ? right.operands()[0] : right).constant();
  if (!limit) return std::nullopt;
  return std::pair(test.operands()[0].text() + ";" + (is_quotient ? right.operands()[1].text() : ""), *limit);
}

bool implies(const Expression& premise, const Expression& conclusion) {
  const auto known = as_upper_limit(premise);
  const auto wanted = as_upper_limit(conclusion);
  return known && wanted ? known->first == wanted->first && known->second <= wanted->second
                         : premise.text() == conclusion.text();
}

}  // namespace

std::vector<Expression> parts_of(const Expression& conjunction) {
  if (conjunction.op() != Op::logical_and) return {conjunction};
  std::vector<Expression> parts = parts_of(conjunction.operands()[0]);
  std::ranges::copy(parts_of(conjunction.operands()[1]), std::back_inserter(parts));
  return parts;
}

PathFacts::Range PathFacts::range_of(const std::string& name) const {
  const auto known = ranges_.find(name);
  return known != ranges_.end() ? known->second : is_size(name) ? Range{1, kMaxDimension} : Range{0, 1};
}

std::optional<std::pair<std::string, PathFacts::Range>> PathFacts::as_range(const Expression& test) {
  constexpr std::int64_t kBeyond = kMaxDimension + 1;
  if (test.op() == Op::name) return std::pair(test.name(), Range{1, kBeyond});
  for (const Op op : {Op::less, Op::less_equal, Op::equal, Op::greater_equal, Op::greater}) {
    const auto comparison = as_comparison(test, op);
    if (!comparison) continue;
    const std::int64_t limit = std::clamp(comparison->limit, -kBeyond, kBeyond);
    const bool is_upper = op == Op::less || op == Op::less_equal;
    const bool is_lower = op == Op::greater || op == Op::greater_equal;
    return std::pair(comparison->name, Range{is_upper ? -kBeyond : limit + (op == Op::greater ? 1 : 0),
                                             is_lower ? kBeyond : limit - (op == Op::less ? 1 : 0)});
  }
  return std::nullopt;
}

std::optional<bool> PathFacts::answer(const Expression& test) const {
  if (const auto value = test.constant()) return *value != 0;
  if (test.op() == Op::logical_not) {
    const auto inner = answer(test.operands()[0]);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (const auto limited = as_range(test)) {
    const Range known = range_of(limited->first);
    const Range wanted = limited->second;
    if (known.least >= wanted.least && known.most <= wanted.most) return true;
    if (known.least > wanted.most || known.most < wanted.least) return false;
  }
  if (std::ranges::any_of(held_, [&](const Expression& fact) { return implies(fact, test); })) return true;
  if (std::ranges::any_of(failed_, [&](const Expression& fact) { return implies(test, fact); })) return false;
  return std::nullopt;
}

Expression PathFacts::open_parts(const Expression& conjunction) const {
  Expression open(1);
  PathFacts assumed = *this;
  for (const Expression& part : parts_of(conjunction)) {
    const std::optional<bool> known = assumed.answer(part);
    if (known == false) return Expression(0);
    if (!known) open = both(open, part);
    assumed = assumed.with(part, true);
  }
  const auto would_hold = [&](const Expression& failed) {
    return std::ranges::all_of(parts_of(failed), [&](const Expression& part) { return assumed.answer(part) == true; });
  };
  return std::ranges::any_of(failed_, would_hold) ? Expression(0) : open;
}

PathFacts PathFacts::with(const Expression& test, bool held) const {
  if (test.op() == Op::logical_not) return with(test.operands()[0], !held);
  if (test.op() == (held ? Op::logical_and : Op::logical_or)) {
    return with(test.operands()[0], held).with(test.operands()[1], held);
  }
  PathFacts more = *this;
  const auto limited = as_range(test);
  if (!limited) {
    (held ? more.held_ : more.failed_).push_back(test);
    return more;
  }
  const auto [least, most] = range_of(limited->first);
  const Range wanted = limited->second;
  if (held) {
    more.ranges_[limited->first] = {std::max(least, wanted.least), std::min(most, wanted.most)};
  } else if (wanted.least <= least) {
    more.ranges_[limited->first] = {std::max(least, wanted.most + 1), most};
  } else if (wanted.most >= most) {
    more.ranges_[limited->first] = {least, std::min(most, wanted.least - 1)};
  } else {
    more.failed_.push_back(test);
  }
  return more;
}

}  // namespace gemmsmith
