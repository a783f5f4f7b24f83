#include "tuner/search/portfolio_evaluator.hpp"

#include <algorithm>
#include <numeric>

#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/fit/shortlist.hpp"
#include "heuristics/table/estimate.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

/// Most configurations were tried once and lost, and a table of them all would take longer than the measuring.
std::vector<std::size_t> competitive_configs(const TuningHistory& history) {
  const Timings& all = history.timings();
  std::vector<std::size_t> merit(all.configs.size());
  for (const Attempt& attempt : all.attempts) ++merit[attempt.config];
  for (std::size_t shape = 0; shape < all.shapes.size(); ++shape) {
    for (const std::size_t config : history.ranking(shape, kSearch.side_by_side)) merit[config] += kSearch.front_merit;
  }
  std::vector<std::size_t> competitive;
  for (std::size_t config = 0; config < all.configs.size(); ++config) {
    if (merit[config] >= kSearch.least_merit && !history.is_ruled_out(config)) competitive.push_back(config);
  }
  return competitive;
}

TimingTable table_of(const TuningHistory& history, const std::vector<std::size_t>& configs) {
  TimingTable table(history.timings().with_configs(configs));
  return history.packings().empty() ? table : with_packings(std::move(table), history.packings());
}

}  // namespace

Packings PortfolioEvaluator::best_packings(std::size_t count) const {
  const TimingTable table = table_of(history_, competitive_configs(history_));
  return gemmsmith::best_packings(table, table.timed_shapes(), count, Objective::ratio);
}

void PortfolioEvaluator::update(bool must) {
  const std::size_t attempts = history_.timings().attempts.size();
  const bool has_grown = attempts > attempts_seen_ + (must ? 0 : attempts_seen_ / kSearch.rechoose_divisor);
  if (!has_grown && packings_seen_ == history_.packings()) return;
  packings_seen_ = history_.packings();
  attempts_seen_ = attempts;
  const std::vector<std::size_t> kept = competitive_configs(history_);
  const TimingTable table = table_of(history_, kept);
  members_.clear();
  if (table.timed_shapes().empty()) return;
  const std::vector<const Candidate*> chosen = shortlist_for(table, table.timed_shapes(), kSearch.portfolio).members;
  for (const Candidate* member : chosen) members_.push_back(kept[member->config]);
  std::vector<std::size_t> shapes(table.shapes.size());
  std::iota(shapes.begin(), shapes.end(), 0);
  losses_ = estimate_losses(table, shapes, chosen).losses;
}

bool PortfolioEvaluator::has_family(const std::string& name) const {
  return std::ranges::any_of(members_, [&](std::size_t member) { return history_.config(member).family == name; });
}

Trials PortfolioEvaluator::likely_winners(std::span<const std::size_t> shapes, std::size_t quota) const {
  return open_cells(shapes, quota, kSearch.portfolio, kSearch.likely_loss);
}

Trials PortfolioEvaluator::all_chosen(std::span<const std::size_t> shapes, std::size_t quota) const {
  return open_cells(shapes, quota, kSearch.chosen, kFailure / 2);
}

Trials PortfolioEvaluator::open_cells(std::span<const std::size_t> shapes, std::size_t quota, std::size_t members,
                                      float most_loss) const {
  Trials trials;
  for (const std::size_t shape : members_.empty() ? shapes.first(0) : shapes) {
    if (trials.size() >= quota) break;
    std::vector<float> sorted(losses_[shape].begin(), losses_[shape].end());
    std::ranges::sort(sorted);
    const float bar = std::clamp(sorted[std::min(kSearch.least_compared, sorted.size()) - 1], most_loss, kFailure / 2);
    std::set<std::size_t> wanted;
    for (std::size_t i = 0; i < std::min(members, members_.size()); ++i) {
      if (losses_[shape][i] <= bar && history_.is_open(members_[i], shape)) wanted.insert(members_[i]);
    }
    for (const std::size_t config : wanted) trials.push_back({shape, {config}});
  }
  return trials;
}

std::vector<std::size_t> PortfolioEvaluator::finalists(const FitOptions& options, bool adds_spares) const {
  if (members_.size() <= 1) return members_;
  const std::vector<std::size_t> kept = competitive_configs(history_);
  const TimingTable table = table_of(history_, kept);
  if (table.timed_shapes().empty()) return {};
  std::vector<std::size_t> finalists;
  const auto add = [&](std::size_t config) {
    if (std::ranges::count(finalists, config) == 0) finalists.push_back(config);
  };
  add(members_.front());
  for (const Candidate* choice : fit_tree(table, table.timed_shapes(), options).sources) {
    if (choice != nullptr) add(kept[choice->config]);
  }
  if (adds_spares) std::ranges::for_each(members_, add);
  return finalists;
}

}  // namespace gemmsmith
