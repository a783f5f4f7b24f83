#include "tuner/search/shortlist.hpp"

#include <algorithm>
#include <numeric>

#include "heuristics/constants.hpp"
#include "heuristics/fit/estimate.hpp"
#include "heuristics/fit/fit_tree.hpp"
#include "heuristics/fit/teacher.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

/// Most configurations were tried once and lost, and a table of them all would take longer than the measuring.
std::vector<std::size_t> competitive_configs(const SearchState& state) {
  const Timings& all = state.timings();
  std::vector<bool> is_in_front(all.configs.size());
  for (std::size_t shape = 0; shape < all.shapes.size(); ++shape) {
    for (const std::size_t config : state.ranking(shape, kSearch.side_by_side)) is_in_front[config] = true;
  }
  std::vector<std::size_t> competitive;
  for (std::size_t config = 0; config < all.configs.size(); ++config) {
    if (is_in_front[config] || state.table().trusted_cells(config).size() >= kFit.least_compared) {
      competitive.push_back(config);
    }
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

void SearchShortlist::update() { update_after(attempts_seen_ / kSearch.relearn_divisor); }

void SearchShortlist::update_fully() { update_after(0); }

void SearchShortlist::update_after(std::size_t new_attempts) {
  const std::size_t attempts = state_.timings().attempts.size();
  if (attempts <= attempts_seen_ + new_attempts && packings_seen_ == state_.packings()) return;
  packings_seen_ = state_.packings();
  attempts_seen_ = attempts;
  const CandidateTable table = table_of(state_);
  members_.clear();
  formulas_.reset();
  const std::vector<std::size_t> timed = table.timed_shapes();
  if (timed.empty()) return;
  const std::size_t most = most_kernels(table, timed, fit_);
  chosen_ = most + kSearch.spare_members / 3;
  const Shortlist shortlist = shortlist_for(table, timed, most + kSearch.spare_members, fit_.objective);
  for (const Candidate* member : shortlist.members) members_.push_back(member->config);
  std::vector<std::size_t> shapes(table.shapes.size());
  std::iota(shapes.begin(), shapes.end(), 0);
  losses_ = estimate_losses(table, shapes, shortlist.members).losses;
  if (state_.table().shapes_of(Origin::workload).size() < shapes.size()) {
    formulas_ = trusted_formulas(table, timed, shortlist);
  }
  predict_losses(0);
}

/// The workload's own shapes keep what was measured on them. Without formulas, any member may win a new shape.
void SearchShortlist::predict_losses(std::size_t first) {
  while (losses_.rows() < state_.shape_count()) losses_.add_row();
  for (std::size_t shape = first; formulas_ && shape < state_.shape_count(); ++shape) {
    if (state_.table().origin(shape) == Origin::workload) continue;
    std::ranges::copy(formulas_->losses({state_.problem(shape)})[0], losses_[shape].begin());
  }
}

bool SearchShortlist::has_family(const std::string& name) const {
  return std::ranges::any_of(members_, [&](std::size_t member) { return state_.config(member).family == name; });
}

Trials SearchShortlist::likely_winners(std::span<const std::size_t> shapes, std::size_t quota) {
  return open_cells(shapes, quota, members_.size(), kSearch.likely_loss, kFit.least_compared);
}

Trials SearchShortlist::expected_winners(std::span<const std::size_t> shapes, std::size_t quota) {
  return open_cells(shapes, quota, members_.size(), 0, 1);
}

Trials SearchShortlist::all_chosen(std::span<const std::size_t> shapes, std::size_t quota) {
  return open_cells(shapes, quota, chosen_, kFailure / 2, 1);
}

Trials SearchShortlist::open_cells(std::span<const std::size_t> shapes, std::size_t quota, std::size_t members,
                                   float most_loss, std::size_t least) {
  if (members_.empty()) return {};
  predict_losses(losses_.rows());
  Trials trials;
  for (const std::size_t shape : shapes) {
    if (trials.size() >= quota) break;
    std::vector<float> sorted(losses_[shape].begin(), losses_[shape].end());
    std::ranges::sort(sorted);
    const float bar = std::clamp(sorted[std::min(least, sorted.size()) - 1], most_loss, kFailure / 2);
    const bool is_predicted = formulas_ && state_.table().origin(shape) != Origin::workload;
    std::set<std::size_t> wanted;
    for (std::size_t i = 0; i < std::min(members, members_.size()); ++i) {
      const auto timings = static_cast<float>(state_.table().trusted_cells(members_[i]).size());
      const float doubt = is_predicted ? kSearch.benefit_of_doubt / std::max(timings, 1.0F) : 0;
      if (losses_[shape][i] <= bar + doubt && state_.is_open(members_[i], shape)) wanted.insert(members_[i]);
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
