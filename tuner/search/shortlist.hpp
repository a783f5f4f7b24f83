// The configurations that the fit would choose a tree's from. The search times them across the shapes, since that is
// what the tree learns from.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "heuristics/fit/fit_tree.hpp"
#include "support/matrix.hpp"
#include "tuner/search/state.hpp"
#include "tuner/search/trial.hpp"

namespace gemmsmith {

class SearchShortlist {
 public:
  /// `fit` has the options of the fit that will follow.
  SearchShortlist(const SearchState& state, FitOptions fit) : state_(state), fit_(std::move(fit)) {}

  /// Chooses its members again if enough has been measured since to be worth it.
  void update();
  /// The same if anything has.
  void update_fully();

  [[nodiscard]] bool has(std::size_t config) const { return std::ranges::count(members_, config) > 0; }
  [[nodiscard]] bool has_family(const std::string& name) const;

  // Each of these goes through `shapes` in order, and stops at the first shape after about `quota` trials.

  /// The configurations that similar shapes suggest could win.
  [[nodiscard]] Trials likely_winners(std::span<const std::size_t> shapes, std::size_t quota) const;
  /// The most useful configurations, whatever their chances.
  [[nodiscard]] Trials all_chosen(std::span<const std::size_t> shapes, std::size_t quota) const;

  /// Those that the fit, with its limit on packings, would keep now.
  [[nodiscard]] Packings best_packings() const;

  /// The best single configuration, and the choices of a tree that is fitted now.
  [[nodiscard]] std::vector<std::size_t> finalists() const;
  [[nodiscard]] const std::vector<std::size_t>& members() const { return members_; }

 private:
  [[nodiscard]] Trials open_cells(std::span<const std::size_t> shapes, std::size_t quota, std::size_t members,
                                  float most_loss) const;

  void update_after(std::size_t new_attempts);

  const SearchState& state_;
  FitOptions fit_;
  std::vector<std::size_t> members_;  ///< configurations, the most useful first
  Matrix losses_{0, 0};               ///< by shape and member: measured or estimated
  std::size_t attempts_seen_ = 0;
  Packings packings_seen_;
};

}  // namespace gemmsmith
