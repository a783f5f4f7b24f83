#include "acl/decision.hpp"

#include <algorithm>

namespace gemmsmith {

bool operator==(const Decision& left, const Decision& right) {
  return left.leaf == right.leaf && left.children == right.children && left.test.text() == right.test.text();
}

std::vector<AclLeaf> leaves_of(const Decision& decision) {
  std::vector<AclLeaf> all;
  decision.for_each_leaf([&](const std::optional<AclLeaf>& leaf) {
    if (leaf) all.push_back(*leaf);
  });
  return all;
}

Decision branch(const Expression& test, Decision yes, Decision no) {
  return yes == no ? yes : Decision::branch(test, std::move(yes), std::move(no));
}

Decision decide(const Expression& condition, const PathFacts& facts, const Subtree& yes, const Subtree& no) {
  const std::vector<Expression>& parts = condition.operands();
  if (condition.op() == Op::logical_and) {
    return decide(
        parts[0], facts, [&](const PathFacts& more) { return decide(parts[1], more, yes, no); }, no);
  }
  if (const auto least = as_comparison(condition, Op::greater_equal)) {
    return decide(at_most(least->name, least->limit - 1), facts, no, yes);
  }
  if (const auto answer = facts.answer(condition)) return *answer ? yes(facts) : no(facts);
  return branch(condition, yes(facts.with(condition, true)), no(facts.with(condition, false)));
}

}  // namespace gemmsmith
