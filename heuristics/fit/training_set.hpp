// What a tree is fitted on: a shortlist of choices, and their losses on the measured shapes and on made-up neighbours.
#pragma once

#include <utility>
#include <vector>

#include "heuristics/fit/candidates.hpp"
#include "heuristics/fit/objective.hpp"
#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

class TrainingSet {
 public:
  /// At most `size` candidates, behind `generic` if none of them is always legal. The first choice always is.
  TrainingSet(const CandidateTable& table, const std::vector<std::size_t>& shapes, std::size_t size,
              const KernelChoice& generic, Objective objective, bool may_predict);

  /// Whether cost formulas told the losses of the made-up shapes. Each choice but the generic one then has its own.
  [[nodiscard]] bool has_formulas() const { return samples_.predicted.rows() > 0; }
  [[nodiscard]] const std::vector<KernelChoice>& choices() const { return choices_; }
  /// For each choice; null for the generic one.
  [[nodiscard]] const std::vector<const Candidate*>& sources() const { return sources_; }

  /// With a column for each choice, which costs as much as a failure where it is illegal.
  [[nodiscard]] const Samples& samples() const { return samples_; }
  /// The same, but an illegal choice costs what `fallback` does, and a little more, so that a legal one wins a tie.
  [[nodiscard]] Samples samples_with_fallback(std::size_t fallback) const;

 private:
  void lead_with(const KernelChoice& generic);
  void find_illegal(std::size_t first_sample);

  std::vector<const Candidate*> sources_;
  std::vector<KernelChoice> choices_;
  Samples samples_{{}, {}, Matrix(0, 0)};
  std::vector<std::pair<std::size_t, std::size_t>> illegal_;  ///< samples and choices
};

}  // namespace gemmsmith
