// The configurations that the fit would choose a tree's from. The search times them across the shapes, since that is
// what the tree learns from.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/fit/formulas.hpp"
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

  /// The members that could win, by similar shapes or by their formulas.
  [[nodiscard]] Trials likely_winners(std::span<const std::size_t> shapes, std::size_t quota);
  /// The member that a selector would choose, and those whose formulas rest on too little to rule that out.
  [[nodiscard]] Trials expected_winners(std::span<const std::size_t> shapes, std::size_t quota);
  /// The most useful members, whatever their chances.
  [[nodiscard]] Trials all_chosen(std::span<const std::size_t> shapes, std::size_t quota);

  /// Those that the fit, with its limit on packings, would keep now.
  [[nodiscard]] Packings best_packings() const;

  /// The best single configuration, and the choices of a tree that is fitted now.
  [[nodiscard]] std::vector<std::size_t> finalists() const;
  [[nodiscard]] const std::vector<std::size_t>& members() const { return members_; }
  /// By member, if they can be trusted.
  [[nodiscard]] const std::optional<Formulas>& formulas() const { return formulas_; }

 private:
  /// Of the first `members`: those within `most_loss` of the best, and at least the best `least`.
  Trials open_cells(std::span<const std::size_t> shapes, std::size_t quota, std::size_t members, float most_loss,
                    std::size_t least);
  /// For the shapes from `first` on.
  void predict_losses(std::size_t first);
  void update_after(std::size_t new_attempts);

  const SearchState& state_;
  FitOptions fit_;
  std::vector<std::size_t> members_;  ///< configurations, the most useful first
  Matrix losses_{0, 0};               ///< by shape and member: measured or estimated
  std::size_t chosen_ = 0;            ///< so many of them run on every shape
  std::optional<Formulas> formulas_;
  std::size_t attempts_seen_ = 0;
  Packings packings_seen_;
};

}  // namespace gemmsmith
