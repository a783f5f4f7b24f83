// How a tree does on some timings, shape by shape: the figures of a report.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "heuristics/fit/fit_model.hpp"
#include "heuristics/timings/table.hpp"

namespace gemmsmith {

struct ShapeResult {
  Shape shape;
  std::size_t choice;  ///< among the tree's
  Cell chosen;
  Config winner;
  double best_us;
  std::optional<double> baseline_us;
  std::optional<double> share = {};             ///< of the best speed; none for a shape that is not scored
  std::map<std::size_t, double> times_us = {};  ///< of those of the tree's choices that were timed on it
};

/// What a fit with at most so many configurations reaches.
struct SizeScore {
  std::size_t max_kernels;
  double fitted;
  std::optional<double> held_out;
};

struct Assessment {
  std::vector<ShapeResult> shapes = {};  ///< those with a time
  std::vector<Shape> ranges = {};        ///< of the workload
  std::vector<Problem> of_domain = {};   ///< drawn from the tree's, or else from between the smallest and largest sizes
  std::size_t unscored = 0;  ///< tuned shapes whose choice has no time on any shape, and so not even an estimate
  std::size_t untimed = 0;   ///< tuned shapes on which nothing has a time
  std::size_t tuned = 0;     ///< shapes of the workload that have a time
  bool is_fitted_on_these = false;
  Verdict verdict = {};
  std::optional<Score> score = {};         ///< none if nothing was compared
  std::optional<Score> single_score = {};  ///< of the best single configuration
  Gain gain = {};
  std::string baseline = "baseline";  ///< its title, if the timings have one
  std::vector<SizeScore> sizes = {};
  std::vector<double> spreads = {};  ///< sorted: how far the times of each repeated cell lie apart, as a ratio less 1

  std::map<std::string, std::map<Status, std::size_t>> statuses = {};  ///< by family
  std::map<std::string, Status> faults = {};                           ///< by configuration that is ruled out
  std::map<std::string, std::int32_t> private_bytes = {};  ///< by configuration, where the driver reported it
};

/// Nothing if none of the tree's choices for the tuned shapes has a time. It fits some thirty trees.
std::optional<Assessment> assess(const TunedTree& selector, const Timings& timings);

}  // namespace gemmsmith
