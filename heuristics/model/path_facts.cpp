#include "heuristics/model/path_facts.hpp"

namespace gemmsmith {
namespace {

/// The c of `size <= c`.
std::optional<std::int64_t> limit_in(const Expression& test) {
  const bool is_limit = test.op() == Op::less_equal && test.operands()[0].op() == Op::name;
  return is_limit ? test.operands()[1].constant() : std::nullopt;
}

}  // namespace

std::optional<bool> PathFacts::answer(const Expression& test) const {
  if (const auto value = test.constant()) return *value != 0;
  if (const auto limit = limit_in(test)) {
    const auto known = ranges_.find(test.operands()[0].name());
    const Range range = known != ranges_.end() ? known->second : Range();
    return *limit >= range.most || *limit < range.least ? std::optional(*limit >= range.most) : std::nullopt;
  }
  const auto known = answers_.find(test.text());
  return known != answers_.end() ? std::optional(known->second) : std::nullopt;
}

PathFacts PathFacts::with(const Expression& test, bool held) const {
  PathFacts more = *this;
  if (const auto limit = limit_in(test)) {
    Range& range = more.ranges_[test.operands()[0].name()];
    range =
        held ? Range{range.least, std::min(range.most, *limit)} : Range{std::max(range.least, *limit + 1), range.most};
  } else {
    more.answers_[test.text()] = held;
  }
  return more;
}

}  // namespace gemmsmith
