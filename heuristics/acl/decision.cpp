#include "heuristics/acl/decision.hpp"

#include <algorithm>

namespace gemmsmith {

bool Decision::operator==(const Decision& other) const {
  return leaf == other.leaf && children == other.children && test.text() == other.test.text();
}

std::vector<AclLeaf> Decision::leaves() const {
  std::vector<AclLeaf> all;
  if (leaf) all.push_back(*leaf);
  for (const Decision& child : children) std::ranges::copy(child.leaves(), std::back_inserter(all));
  return all;
}

Decision branch(const Expression& test, Decision yes, Decision no) {
  if (yes == no) return yes;
  Decision node{.test = test};
  node.children.push_back(std::move(yes));
  node.children.push_back(std::move(no));
  return node;
}

Decision decide(const Expression& condition, const PathFacts& facts, const Subtree& yes, const Subtree& no) {
  const std::vector<Expression>& parts = condition.operands();
  if (condition.op() == Op::logical_and) {
    return decide(
        parts[0], facts, [&](const PathFacts& more) { return decide(parts[1], more, yes, no); }, no);
  }
  if (condition.op() == Op::greater_equal && parts[0].op() == Op::name) {
    if (const auto least = parts[1].constant()) return decide(at_most(parts[0].name(), *least - 1), facts, no, yes);
  }
  if (const auto answer = facts.answer(condition)) return *answer ? yes(facts) : no(facts);
  return branch(condition, yes(facts.with(condition, true)), no(facts.with(condition, false)));
}

}  // namespace gemmsmith
