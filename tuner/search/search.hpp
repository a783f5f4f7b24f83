// Decides what to measure next. It does no input or output, and sees only the results that it is told.
//
// A build costs as much as many measurements, so every configuration starts on one shape and earns more:
//
//   start     the included selectors' configurations, and the manifests' starting points
//   explore   new configurations on a few probe shapes; the leaders run on all probes
//   refine    the best set so far runs on further shapes; new configurations on any of them, and leaders spread
//   finish    the set that a selector would use runs on all shapes
//   hunt      the same set runs on fresh shapes of the domain, and on those near the user's or within their ranges
//   check     the choices of a tree are verified with batches and transposes
//
// With a limit on packings, only the best ones are searched from `finish` on. Throughout, a share of the measurements
// compares close candidates side by side.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/fit/nearby.hpp"
#include "tuner/search/candidate_generator.hpp"
#include "tuner/search/hunt.hpp"
#include "tuner/search/lengths.hpp"
#include "tuner/search/shortlist.hpp"
#include "tuner/search/side_by_side.hpp"

namespace gemmsmith {

struct Batch {
  std::string_view phase;
  Trials trials;  ///< none once there is nothing left to measure
};

struct SearchOptions {
  std::uint64_t seed = 1;
  std::size_t width = 6;              ///< about as many new configurations are in a batch
  std::vector<Shape> ranges = {};     ///< of the workload
  FitOptions fit = {};                ///< of the fit that will follow
  Abilities abilities = {};           ///< of whatever measures
  std::optional<Domain> domain = {};  ///< to cover, beside the workload or in its place
};

class Search {
 public:
  /// The caller records each result in the state.
  Search(SearchState& state, const SearchOptions& options);

  /// `progress` is the share of the budget that is spent.
  Batch next(double progress);

  /// Only the checks that the choices of a tree still lack.
  Batch next_checks();

  /// The baseline on the user's shapes that have a time: a sample of them first, and of that the smallest.
  Trials baseline();

 private:
  using Shapes = std::vector<std::size_t>;
  using SomeShapes = std::span<const std::size_t>;

  Batch choose();
  /// Of the budget that the start left. On a slow device, the start can take much of it.
  [[nodiscard]] double share_searched() const { return (progress_ - start_share_) / (1 - start_share_); }
  /// The same, of the part of that which comes before the hunt.
  [[nodiscard]] double own_share_searched() const {
    return share_searched() / (hunt_.has_domain() ? kSearch.before_hunt : 1);
  }

  // The phases, each of which gives no trials when it has nothing to do. `choose` has their order.
  Trials first_results();
  Trials first_of_each_family();
  Trials second_chances();
  Trials included_choices() { return on_probes(included_); }
  Trials starting_points();
  Trials due_checks();
  Trials comparisons_within_share();
  Trials due_hunt();
  Trials explore();
  Trials refine();
  Trials finish();
  Trials hunt();
  Trials more_configs() { return try_new_configs(width_); }
  Trials rest_of_space() { return whatever_is_left(own_); }
  Trials finish_again();
  Trials rest_nearby() { return shortlist_nearby(batch_size()); }
  Trials close_comparisons() { return comparisons(width_, {}); }
  Trials doubtful_comparisons() { return comparisons(width_, {.is_thorough = true}); }
  Trials last_checks();

  [[nodiscard]] Trials leaders_of_packings() const;
  void limit_packings();
  void plan_checks();
  Trials on_probes(const std::vector<std::size_t>& configs);
  Trials comparisons(std::size_t quota, Rivalry rivalry);
  Trials shortlist_nearby(std::size_t quota);
  Trials rows_for_formulas();
  Trials fresh_shapes();
  [[nodiscard]] Trials untried_starts(SomeShapes shapes) const;
  Trials try_new_configs(std::size_t count);
  Trials new_configs(Shapes targets, std::size_t count, bool is_exploring);
  Trials whatever_is_left(SomeShapes shapes);
  /// Whether it is far ahead of every member of the shortlist that has a time on the shape.
  [[nodiscard]] bool is_far_ahead(std::size_t config, std::size_t shape) const;
  void ask(std::size_t config, SomeShapes shapes, Trials& trials) const;
  void arrange(Trials& trials) const;
  /// Of trials that need no build.
  [[nodiscard]] std::size_t batch_size() const { return width_ * kSearch.trials_per_build; }
  [[nodiscard]] SomeShapes probes() const { return SomeShapes(own_).first(probe_count_); }

  SearchState& state_;
  Random random_;
  CandidateGenerator generator_;
  SearchShortlist shortlist_;
  Bisection bisection_;
  Hunt hunt_;
  std::size_t width_;
  Abilities abilities_;
  std::optional<std::size_t> max_packings_;  ///< until it has been applied
  double progress_ = 0;                      ///< the share of the budget that is spent

  Shapes own_;  ///< the workload's, or without one the first of the domain; the most representative first
  Shapes nearby_;
  std::size_t probe_count_;
  std::vector<std::size_t> included_, starts_;
  std::size_t timed_alone_ = 0, timed_side_by_side_ = 0;  ///< that this run has asked for
  double start_share_ = 0.9;                              ///< of the budget that the start took, or this at most
  std::size_t check_rounds_ = 0;
  Trials unchecked_;
  std::set<std::size_t> exhausted_;  ///< shapes for which no new configuration can be found
  bool has_introduced_families_ = false;
  bool knows_space_ = false;  ///< every configuration has run on the first probes
};

}  // namespace gemmsmith
