// What the tests on the way to a node say about its problems, so that no test is made whose answer is known.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/expression.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

/// The operands of nested `&&`, in order.
std::vector<Expression> parts_of(const Expression& conjunction);

class PathFacts {
 public:
  /// Nothing unless it is constant, repeats an earlier test, or follows from earlier limits.
  [[nodiscard]] std::optional<bool> answer(const Expression& test) const;
  /// What is left to test of a conjunction: 0, 1, or the parts whose answers are open.
  [[nodiscard]] Expression open_parts(const Expression& conjunction) const;
  [[nodiscard]] PathFacts with(const Expression& test, bool held) const;

 private:
  struct Range {
    std::int64_t least, most;
  };

  [[nodiscard]] Range range_of(const std::string& name) const;
  /// The member of a problem that `test` limits, and the values for which it holds.
  [[nodiscard]] static std::optional<std::pair<std::string, Range>> as_range(const Expression& test);

  std::map<std::string, Range> ranges_;    ///< by member of a problem
  std::vector<Expression> held_, failed_;  ///< the other tests
};

}  // namespace gemmsmith
