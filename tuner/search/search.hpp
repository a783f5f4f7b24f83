// Decides what to measure next. It does no input or output, and sees only the results that it is told.
//
// A build costs as much as many measurements, so every configuration starts on one shape and earns more:
//
//   start     the included selectors' configurations, and the manifests' starting points
//   explore   new configurations on a few probe shapes; the leaders run on all probes
//   refine    the best set so far runs on further shapes; new configurations on any of them, and leaders spread
//   finish    the set that a selector would use runs on all shapes
//   nearby    the same set runs on shapes around and between the user's, or within their ranges
//   check     the choices of a tree are verified with batches and transposes
//
// With a limit on packings, only the best ones are searched from `finish` on. Throughout, a share of the measurements
// compares close candidates side by side.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/table/nearby.hpp"
#include "tuner/search/candidate_generator.hpp"
#include "tuner/search/lengths.hpp"
#include "tuner/search/portfolio_evaluator.hpp"

namespace gemmsmith {

struct Batch {
  std::string_view phase;
  Trials trials;  ///< none once there is nothing left to measure
};

class Search {
 public:
  /// The history's first `own_shapes` are the user's, and the rest lie nearby. A batch has about `width` new
  /// configurations. The caller records each result in the history.
  Search(TuningHistory& history, std::size_t own_shapes, std::uint64_t seed, std::size_t width,
         const std::vector<Shape>& ranges = {}, const FitOptions& fit = {});

  /// `progress` is the share of the budget that is spent.
  Batch next(double progress);

  /// Only the checks that the choices of a tree still lack.
  Batch next_checks();

  /// The baseline on the user's shapes that have a time: a sample of them first, and of that the smallest.
  Trials baseline();

 private:
  using Shapes = std::vector<std::size_t>;
  using SomeShapes = std::span<const std::size_t>;

  Batch choose(double progress);

  void limit_packings();
  Trials first_results();
  Trials second_chances();
  Trials starting_points(const std::vector<std::size_t>& starts);
  Trials comparisons(bool is_last, bool is_thorough = false);
  void plan_checks();
  Trials checks();
  Trials explore();
  Trials refine();
  Trials finish();
  [[nodiscard]] Trials untried_starts() const;
  Trials go_nearby(bool may_try_new);

  Trials try_new_configs(std::size_t count);
  Trials new_configs(Shapes targets, std::size_t count, bool is_exploring);
  Trials whatever_is_left(SomeShapes shapes);
  [[nodiscard]] std::optional<std::size_t> leader_of(std::size_t shape) const;
  /// Of every member of the portfolio that has a time on the shape.
  [[nodiscard]] bool is_far_ahead(std::size_t config, std::size_t shape) const;
  void ask(std::size_t config, SomeShapes shapes, Trials& trials) const;
  void arrange(Trials& trials) const;
  [[nodiscard]] SomeShapes probes() const { return SomeShapes(own_).first(probe_count_); }

  TuningHistory& history_;
  Random random_;
  CandidateGenerator generator_;
  PortfolioEvaluator portfolio_;
  Bisection bisection_;
  std::size_t width_;
  FitOptions fit_;
  std::optional<std::size_t> max_packings_;  ///< until it has been applied

  Shapes own_;  ///< the most representative first
  Shapes nearby_;
  std::size_t probe_count_;
  std::vector<ShapeEmbedding> embeddings_;
  std::vector<std::size_t> included_, starts_;
  std::size_t timed_alone_ = 0, timed_side_by_side_ = 0;  ///< that this run has asked for
  double start_share_ = 0.9;                              ///< of the budget that the start took, or this at most
  std::size_t check_rounds_ = 0;
  Trials unchecked_;
  std::set<std::size_t> exhausted_;  ///< shapes for which no new configuration can be found
  bool knows_space_ = false;         ///< every configuration has run on the first probes
};

}  // namespace gemmsmith
