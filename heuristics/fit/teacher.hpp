// A few dozen shapes cannot show where between them a choice should change. So thousands are made up around them, and a
// teacher tells their losses. That is the cost formulas, or a forest where those have nothing to count or do not fit.
#pragma once

#include <optional>

#include "heuristics/fit/formulas.hpp"

namespace gemmsmith {

/// Whether there are enough `shapes` for formulas, and some candidate's work is known.
bool may_have_formulas(const CandidateTable& table, const std::vector<std::size_t>& shapes);

/// Nothing if a few thresholds explain the timings better than formulas do, or if there is only noise to explain.
std::optional<Formulas> trusted_formulas(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                                         const Shortlist& shortlist);

// These add made-up samples. Each measured one passes on to them the part of its weight that is not in `kept`.

/// It adds about `count`, and gives all samples their predicted losses.
void add_predicted_neighbours(Samples& samples, const std::vector<double>& kept, const Formulas& formulas,
                              std::size_t count);
void add_learnt_neighbours(Samples& samples, const std::vector<double>& kept);

}  // namespace gemmsmith
