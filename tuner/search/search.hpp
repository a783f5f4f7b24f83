// Decides what to measure next. It does no input or output, and sees only the results that it is told.
//
// A build costs as much as many measurements, so every configuration starts on one shape and earns more:
//
//   start     the manifests' starting points, and the baseline on every shape
//   explore   new configurations, many at random, on a few probe shapes; the leaders run on all probes
//   refine    mutations of the leaders on any shape; new leaders run wherever a similar probe suits them
//   finish    the set that a selector would use runs on all shapes, and close finalists are timed side by side
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "tuner/search/ledger.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith {

struct Trial {
  std::size_t shape;
  std::vector<std::size_t> configs;  ///< several are finalists, to be timed carefully and interleaved
  double cutoff_us = 0;              ///< slower than this is hopeless; 0 if unknown
};

struct Batch {
  std::string_view phase;
  std::vector<Trial> trials;  ///< none once there is nothing left to measure
};

class Search {
 public:
  /// A batch has about `width` new configurations. The caller records each result in the ledger.
  Search(Ledger& ledger, std::uint64_t seed, std::size_t width);

  /// `progress` is the share of the budget that is spent.
  Batch next(double progress);

 private:
  using Shapes = std::vector<std::size_t>;
  using Trials = std::vector<Trial>;

  void ask(std::size_t config, const Shapes& shapes, Trials& trials) const;
  std::vector<std::size_t> add_starts();
  Trials first_results();
  Trials starting_points();
  Trials baseline();
  [[nodiscard]] Trials follow_leaders(bool beyond_probes) const;
  [[nodiscard]] bool is_likely_close(std::size_t config, std::size_t shape, const std::vector<double>& best_us) const;
  Trials new_configs(bool is_exploring);
  Trials whatever_is_left();
  [[nodiscard]] Trials finish() const;
  [[nodiscard]] Batch batch_of(std::string_view phase, Trials trials) const;

  Ledger& ledger_;
  Random random_;
  std::size_t width_;
  bool is_rerun_;
  Shapes all_shapes_, probes_;
  Shapes nearest_probe_;  ///< by shape
  std::vector<std::size_t> starts_;
  std::set<std::size_t> barren_;  ///< shapes for which no new configuration can be found
};

}  // namespace gemmsmith
