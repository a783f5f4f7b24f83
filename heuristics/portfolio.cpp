#include "heuristics/portfolio.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gemmsmith {
namespace {

using Losses = std::vector<float>;  // weighted, by shape
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Members are positions in `eligible`.
class Chooser {
 public:
  Chooser(const TimingTable& table, const std::vector<std::size_t>& shapes, const std::vector<std::size_t>& eligible) {
    const std::vector<double> weights = weights_of(table, shapes);
    for (const std::size_t index : eligible) {
      const Candidate& candidate = table.candidates[index];
      Losses& losses = losses_.emplace_back();
      for (std::size_t i = 0; i < shapes.size(); ++i) {
        losses.push_back(static_cast<float>(weights[i] * lost_time(table, candidate, shapes[i])));
      }
      is_always_legal_.push_back(candidate.choice.is_always_legal());
    }
    needs_legal_first_ = std::find(is_always_legal_.begin(), is_always_legal_.end(), true) != is_always_legal_.end();
  }

  /// Adds members greedily, and after each lets the earlier ones make way for better partners.
  std::vector<std::size_t> choose(std::size_t size) {
    double total = std::numeric_limits<double>::infinity();
    while (members_.size() < size) {
      const auto [member, with_member] = best_for(members_.size());
      if (with_member > total - kNoise) break;
      members_.push_back(member);
      total = swap_members(with_member);
    }
    return members_;
  }

 private:
  double swap_members(double total) {
    for (bool improved = members_.size() > 1; std::exchange(improved, false);) {
      for (std::size_t slot = 0; slot < members_.size(); ++slot) {
        const auto [member, with_member] = best_for(slot);
        if (with_member > total - kNoise / 10) continue;
        members_[slot] = member;
        total = with_member;
        improved = true;
      }
    }
    return total;
  }

  /// The best member for a slot, given those in the other slots, and the total loss with it.
  [[nodiscard]] std::pair<std::size_t, double> best_for(std::size_t slot) const {
    Losses others(losses_.front().size(), kInfinity);
    for (std::size_t other = 0; other < members_.size(); ++other) {
      if (other == slot) continue;
      for (std::size_t i = 0; i < others.size(); ++i) others[i] = std::min(others[i], losses_[members_[other]][i]);
    }
    std::pair<std::size_t, double> best{0, kInfinity};
    for (std::size_t member = 0; member < losses_.size(); ++member) {
      if (slot == 0 && needs_legal_first_ && !is_always_legal_[member]) continue;
      double total = 0;
      for (std::size_t i = 0; i < others.size(); ++i) total += std::min(others[i], losses_[member][i]);
      if (total < best.second) best = {member, total};
    }
    return best;
  }

  std::vector<Losses> losses_;
  std::vector<bool> is_always_legal_;
  bool needs_legal_first_ = false;
  std::vector<std::size_t> members_;
};

}  // namespace

double lost_time(const TimingTable& table, const Candidate& candidate, std::size_t shape) {
  constexpr double kUnknown = 0.7;  // twice as slow
  constexpr double kFailure = 1000;
  const Cell& cell = candidate.cells[shape];
  if (cell.state == Cell::State::failed) return kFailure;
  if (cell.is_timed()) return std::log(cell.time_us / table.best_us[shape]);
  return std::log(table.worst_us[shape] / table.best_us[shape]) + kUnknown;
}

std::vector<double> weights_of(const TimingTable& table, const std::vector<std::size_t>& shapes) {
  std::vector<double> weights;
  double total = 0;
  for (const std::size_t shape : shapes) total += weights.emplace_back(static_cast<double>(table.shapes[shape].count));
  for (double& weight : weights) weight *= static_cast<double>(shapes.size()) / total;
  return weights;
}

std::vector<std::size_t> choose_portfolio(const TimingTable& table, const std::vector<std::size_t>& shapes,
                                          const std::vector<std::size_t>& eligible, std::size_t size) {
  if (eligible.empty() || shapes.empty()) return {};
  std::vector<std::size_t> portfolio = Chooser(table, shapes, eligible).choose(size);
  for (std::size_t& member : portfolio) member = eligible[member];
  return portfolio;
}

}  // namespace gemmsmith
