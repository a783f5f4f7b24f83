// Builds a model from timings, with an honest account of how well each tree does.
#pragma once

#include <vector>

#include "heuristics/fit.hpp"

namespace gemmsmith {

/// Fits on all shapes, and scores by five-fold cross-validation with the configurations chosen anew in each fold.
/// Nothing if no shape has a time.
std::optional<Selector> fit_selector(const Timings& timings, const FitOptions& options);

/// A selector for each entry that has a time; possibly none. The same timings always give the same model.
Model fit_model(const std::vector<Timings>& all, const FitOptions& options);

}  // namespace gemmsmith
