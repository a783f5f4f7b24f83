#include "acl/path_facts.hpp"

namespace gemmsmith {
std::optional<bool> PathFacts::answer(const Expression& test) const {
  if (const auto value = test.constant()) return *value != 0;
  if (const auto comparison = as_comparison(test, Op::less_equal)) {
    const auto& [size, limit] = *comparison;
    const auto known = ranges_.find(size);
    const Range range = known != ranges_.end() ? known->second : Range();
    return limit >= range.most || limit < range.least ? std::optional(limit >= range.most) : std::nullopt;
  }
  const auto known = answers_.find(test.text());
  return known != answers_.end() ? std::optional(known->second) : std::nullopt;
}

PathFacts PathFacts::with(const Expression& test, bool held) const {
  PathFacts more = *this;
  if (const auto comparison = as_comparison(test, Op::less_equal)) {
    const auto& [size, limit] = *comparison;
    Range& range = more.ranges_[size];
    range =
        held ? Range{range.least, std::min(range.most, limit)} : Range{std::max(range.least, limit + 1), range.most};
  } else {
    more.answers_[test.text()] = held;
  }
  return more;
}

}  // namespace gemmsmith
