// Measures the configurations that a selector would choose from across the shapes, which is what its tree learns from.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "heuristics/fit/fit_tree.hpp"
#include "support/matrix.hpp"
#include "tuner/search/history.hpp"
#include "tuner/search/trial.hpp"

namespace gemmsmith {

class PortfolioEvaluator {
 public:
  explicit PortfolioEvaluator(const TuningHistory& history) : history_(history) {}

  /// Chooses the configurations again if the history has grown enough to be worth it, or if it `must` and has grown.
  void update(bool must = false);

  [[nodiscard]] bool has(std::size_t config) const { return std::ranges::count(members_, config) > 0; }
  [[nodiscard]] bool has_family(const std::string& name) const;

  // Each of these goes through `shapes` in order, and stops at the first shape after about `quota` trials.

  /// The configurations that similar shapes suggest could win.
  [[nodiscard]] Trials likely_winners(std::span<const std::size_t> shapes, std::size_t quota) const;
  /// The most useful configurations, whatever their chances.
  [[nodiscard]] Trials all_chosen(std::span<const std::size_t> shapes, std::size_t quota) const;

  /// Those that a fit with this limit would keep now.
  [[nodiscard]] Packings best_packings(std::size_t count) const;

  /// The best single configuration, and the choices of a tree that is fitted now. With `adds_spares`, the rest of the
  /// portfolio follows them.
  [[nodiscard]] std::vector<std::size_t> finalists(const FitOptions& options, bool adds_spares) const;

 private:
  [[nodiscard]] Trials open_cells(std::span<const std::size_t> shapes, std::size_t quota, std::size_t members,
                                  float most_loss) const;

  const TuningHistory& history_;
  std::vector<std::size_t> members_;  ///< configurations, the most useful first
  Matrix losses_{0, 0};               ///< by shape and member: measured or estimated
  std::size_t attempts_seen_ = 0;
  Packings packings_seen_;
};

}  // namespace gemmsmith
