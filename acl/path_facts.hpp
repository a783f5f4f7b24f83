// What the tests on the way to a node say about its problems, so that no test is made whose answer is known.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/expression.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

class PathFacts {
 public:
  /// The answer to `test`, if it is constant, repeats an earlier one, or follows from the limits on one size.
  [[nodiscard]] std::optional<bool> answer(const Expression& test) const;
  [[nodiscard]] PathFacts with(const Expression& test, bool held) const;

 private:
  struct Range {
    std::int64_t least = 1, most = kMaxDimension;
  };

  std::map<std::string, Range> ranges_;  ///< by size
  std::map<std::string, bool> answers_;  ///< by the text of any other test
};

}  // namespace gemmsmith
