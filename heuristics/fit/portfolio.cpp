#include "heuristics/fit/portfolio.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace gemmsmith {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class Chooser {
 public:
  Chooser(const Matrix& losses, const std::vector<double>& weights, const std::vector<bool>& may_lead, double penalty)
      : losses_(losses), weights_(weights), may_lead_(may_lead), penalty_(penalty) {
    if (std::ranges::count(may_lead_, true) == 0) may_lead_.assign(losses.columns(), true);
  }

  /// Adds members greedily, and after each lets the earlier ones make way for better partners.
  std::vector<std::size_t> choose(std::size_t size) {
    double total = kInfinity;
    while (members_.size() < size) {
      const auto [member, with_member] = best_for(members_.size());
      if (with_member >= total - penalty_) break;
      members_.push_back(member);
      total = swap_members(with_member);
    }
    const auto leader = std::ranges::find_if(members_, [&](std::size_t member) { return bool{may_lead_[member]}; });
    if (leader != members_.end()) std::rotate(members_.begin(), leader, leader + 1);
    return members_;
  }

 private:
  double swap_members(double total) {
    // The newest member is the best for its slot already, and so is each one that has just been swapped in.
    for (std::size_t slot = 0, settled = 1; settled < members_.size(); slot = (slot + 1) % members_.size(), ++settled) {
      const auto [member, with_member] = best_for(slot);
      if (with_member >= total) continue;
      members_[slot] = member;
      total = with_member;
      settled = 0;
    }
    return total;
  }

  /// The best member for a slot, given those in the other slots, and the total loss with it.
  [[nodiscard]] std::pair<std::size_t, double> best_for(std::size_t slot) const {
    std::vector<double> totals(losses_.columns());
    for (std::size_t row = 0; row < losses_.rows(); ++row) {
      const auto losses = losses_[row];
      float others = std::numeric_limits<float>::max();
      for (std::size_t other = 0; other < members_.size(); ++other) {
        if (other != slot) others = std::min(others, losses[members_[other]]);
      }
      for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += weights_[row] * std::min(others, losses[i]);
    }
    bool has_leader = false;
    for (std::size_t other = 0; other < members_.size(); ++other) {
      has_leader |= other != slot && may_lead_[members_[other]];
    }
    std::pair<std::size_t, double> best{0, kInfinity};
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (totals[i] < best.second && (has_leader || may_lead_[i])) best = {i, totals[i]};
    }
    return best;
  }

  const Matrix& losses_;
  const std::vector<double>& weights_;
  std::vector<bool> may_lead_;
  double penalty_;
  std::vector<std::size_t> members_;
};

}  // namespace

std::vector<std::size_t> choose_portfolio(const Matrix& losses, const std::vector<double>& weights,
                                          const std::vector<bool>& may_lead, std::size_t size, double penalty) {
  return Chooser(losses, weights, may_lead, penalty).choose(size);
}

}  // namespace gemmsmith
