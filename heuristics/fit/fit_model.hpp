// Builds a model from timings, with an honest account of how well each tree does.
#pragma once

#include <vector>

#include "heuristics/fit/fit_tree.hpp"

namespace gemmsmith {

/// For each of `scored`, the choice of a tree that was fitted without the fifth of all shapes that it is in.
std::vector<const Candidate*> held_out_choices(const CandidateTable& table, const std::vector<std::size_t>& scored,
                                               FitOptions options);

struct Gain {
  std::optional<double> speedup = {};
  std::size_t shapes = 0;  ///< on which both have a time
};
Gain gain_over_baseline(const CandidateTable& table, const FittedTree& fitted);

/// Independent of the order of the measurements.
std::string digest_of(const CandidateTable& table);

/// What `FitOptions` has for one tree, as the user gives it for all.
struct SelectorOptions {
  std::string fallback = {};  ///< as for `fallback_for`
  std::optional<Model> previous = {};
};

/// Fits on all shapes, and scores by five-fold cross-validation with the configurations chosen anew in each fold.
/// Nothing if no shape has a time.
std::optional<TunedTree> fit_selector(const Timings& timings, FitOptions options, const SelectorOptions& of_model = {});

/// A selector for each entry that has a time; possibly none. The same timings and options always give the same model.
Model fit_model(const std::vector<Timings>& all, const FitOptions& options, const SelectorOptions& of_model = {});

}  // namespace gemmsmith
