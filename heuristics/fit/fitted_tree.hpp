// A tree whose choices still know their cells in a timing table.
#pragma once

#include "heuristics/fit/candidates.hpp"

namespace gemmsmith {

struct FittedTree {
  Tree tree;
  std::vector<const Candidate*> sources;  ///< for each choice; null for a generic fallback

  /// Among the choices, to which it is added if need be.
  std::size_t place_of(const Candidate* source, const KernelChoice& choice);
  /// With only the choices that a leaf can return, in the order that a reader meets them, and only the formulas in use.
  [[nodiscard]] FittedTree without_unused() const;

  [[nodiscard]] const Candidate* choice_for(const Problem& problem) const { return sources[tree.select(problem)]; }

  [[nodiscard]] std::vector<const Candidate*> choices_for(const CandidateTable& table,
                                                          const std::vector<std::size_t>& shapes) const {
    std::vector<const Candidate*> chosen;
    for (const std::size_t shape : shapes) chosen.push_back(choice_for(table.shapes[shape].problem));
    return chosen;
  }
};

}  // namespace gemmsmith
