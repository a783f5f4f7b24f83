#include "tuner/search/shortlist.hpp"

#include <algorithm>
#include <numeric>

#include "heuristics/fit/estimate.hpp"
#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/fit/shortlist.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

/// Most configurations were tried once and lost, and a table of them all would take longer than the measuring.
std::vector<std::size_t> competitive_configs(const SearchState& state) {
  const Timings& all = state.timings();
  std::vector<std::size_t> merit(all.configs.size());
  for (const Attempt& attempt : all.attempts) ++merit[attempt.config];
  for (std::size_t shape = 0; shape < all.shapes.size(); ++shape) {
    for (const std::size_t config : state.ranking(shape, kSearch.side_by_side)) merit[config] += kSearch.front_merit;
  }
  std::vector<std::size_t> competitive;
  for (std::size_t config = 0; config < all.configs.size(); ++config) {
    if (merit[config] >= kSearch.least_merit && !state.is_ruled_out(config)) competitive.push_back(config);
  }
  return competitive;
}

CandidateTable table_of(const SearchState& state) {
  CandidateTable table(state.table(), competitive_configs(state), {});
  return state.packings().empty() ? table : with_packings(std::move(table), state.packings());
}

}  // namespace

Packings SearchShortlist::best_packings() const {
  const CandidateTable table = table_of(state_);
  return gemmsmith::best_packings(table, table.timed_shapes(), fit_.max_packings.value(), fit_.objective);
}

void SearchShortlist::update() { update_after(attempts_seen_ / kSearch.rechoose_divisor); }

void SearchShortlist::update_fully() { update_after(0); }

void SearchShortlist::update_after(std::size_t new_attempts) {
  const std::size_t attempts = state_.timings().attempts.size();
  if (attempts <= attempts_seen_ + new_attempts && packings_seen_ == state_.packings()) return;
  packings_seen_ = state_.packings();
  attempts_seen_ = attempts;
  const CandidateTable table = table_of(state_);
  members_.clear();
  if (table.timed_shapes().empty()) return;
  const std::vector<const Candidate*> chosen =
      shortlist_for(table, table.timed_shapes(), kSearch.shortlist, fit_.objective).members;
  for (const Candidate* member : chosen) members_.push_back(member->config);
  std::vector<std::size_t> shapes(table.shapes.size());
  std::iota(shapes.begin(), shapes.end(), 0);
  losses_ = estimate_losses(table, shapes, chosen).losses;
}

bool SearchShortlist::has_family(const std::string& name) const {
  return std::ranges::any_of(members_, [&](std::size_t member) { return state_.config(member).family == name; });
}

Trials SearchShortlist::likely_winners(std::span<const std::size_t> shapes, std::size_t quota) const {
  return open_cells(shapes, quota, kSearch.shortlist, kSearch.likely_loss);
}

Trials SearchShortlist::all_chosen(std::span<const std::size_t> shapes, std::size_t quota) const {
  return open_cells(shapes, quota, kSearch.chosen, kFailure / 2);
}

Trials SearchShortlist::open_cells(std::span<const std::size_t> shapes, std::size_t quota, std::size_t members,
                                   float most_loss) const {
  Trials trials;
  for (const std::size_t shape : members_.empty() ? shapes.first(0) : shapes) {
    if (trials.size() >= quota) break;
    std::vector<float> sorted(losses_[shape].begin(), losses_[shape].end());
    std::ranges::sort(sorted);
    const float bar = std::clamp(sorted[std::min(kSearch.least_compared, sorted.size()) - 1], most_loss, kFailure / 2);
    std::set<std::size_t> wanted;
    for (std::size_t i = 0; i < std::min(members, members_.size()); ++i) {
      if (losses_[shape][i] <= bar && state_.is_open(members_[i], shape)) wanted.insert(members_[i]);
    }
    for (const std::size_t config : wanted) trials.push_back({shape, {config}});
  }
  return trials;
}

std::vector<std::size_t> SearchShortlist::finalists() const {
  if (members_.size() <= 1) return members_;
  const CandidateTable table = table_of(state_);
  if (table.timed_shapes().empty()) return {};
  std::vector<std::size_t> finalists{members_.front()};
  for (const Candidate* choice : fit_tree(table, table.timed_shapes(), fit_).sources) {
    if (choice != nullptr && std::ranges::count(finalists, choice->config) == 0) finalists.push_back(choice->config);
  }
  return finalists;
}

}  // namespace gemmsmith
