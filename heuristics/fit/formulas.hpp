// Fits a cost formula for each configuration of a shortlist. A kernel's time is a sawtooth in the sizes, which similar
// shapes cannot tell, and which counts of its work follow by themselves.
#pragma once

#include <vector>

#include "heuristics/fit/shortlist.hpp"

namespace gemmsmith {

class Formulas {
 public:
  /// `shapes` are those of the shortlist's samples.
  Formulas(const CandidateTable& table, const std::vector<std::size_t>& shapes, const Shortlist& shortlist);

  /// That of a member of the shortlist.
  [[nodiscard]] const CostFormula& operator[](std::size_t member) const { return formulas_[member]; }

  /// By problem and member: the logarithm of the predicted time over the least, and `kFailure` where it is illegal.
  [[nodiscard]] Matrix losses(const std::vector<Problem>& problems) const;
  /// How unsure the formula of the problem's predicted winner is. That grows with how far the problem's work lies from
  /// all that the winner was timed on.
  [[nodiscard]] double doubt(const Problem& problem) const;

 private:
  std::vector<CostFormula> formulas_;
  std::vector<Expression> guards_;
  std::vector<Matrix> evidence_;  ///< by member: the terms of its timings, as its fit weighed them
};

}  // namespace gemmsmith
