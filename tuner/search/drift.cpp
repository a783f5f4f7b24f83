#include "tuner/search/drift.hpp"

#include <algorithm>

namespace gemmsmith {
namespace {

constexpr std::size_t kAnchorEvery = 8;  // measurements
constexpr double kTolerance = 1.12;      // a leader's time is a lucky one, so it is always a little off
constexpr int kProofs = 3;               // anchors in a row; fewer are a hiccup

/// Following every new leader would let each lucky time lower the scale for all that come after it.
constexpr double kWorthANewReference = 1.5;

}  // namespace

/// The fastest configuration whose time is from before the last anchor.
std::optional<DriftWatch::Anchor> DriftWatch::anchor_on(std::size_t shape) const {
  for (const std::size_t config : ledger_.ranking(shape, unchecked_.size() + 1)) {
    const auto is_it = [&](const Anchor& cell) { return cell.config == config && cell.shape == shape; };
    if (std::ranges::none_of(unchecked_, is_it))
      return Anchor{config, shape, ledger_.time_us(config, shape).value_or(0)};
  }
  return std::nullopt;
}

std::optional<DriftWatch::Shift> DriftWatch::check_before(std::size_t shape, const Probe& probe) {
  const bool continues_a_run = !last_anchor_ && unchecked_.empty();
  return continues_a_run || unchecked_.size() >= kAnchorEvery ? check(shape, probe) : std::nullopt;
}

std::optional<DriftWatch::Shift> DriftWatch::check_at_end(const Probe& probe) {
  return unchecked_.empty() ? std::nullopt : check(unchecked_.back().shape, probe);
}

std::optional<DriftWatch::Shift> DriftWatch::check(std::size_t shape, const Probe& probe) {
  if (is_drifting_) return std::nullopt;
  if (const auto own = anchor_on(shape)) last_anchor_ = own;
  if (last_anchor_ && ledger_.is_ruled_out(last_anchor_->config)) last_anchor_.reset();
  if (!last_anchor_ && !unchecked_.empty()) last_anchor_ = unchecked_.front();
  if (!last_anchor_) return std::nullopt;

  const Anchor anchor = *last_anchor_;
  std::vector<double> ratios;
  while (ratios.size() < kProofs) {
    const Outcome outcome = probe({anchor.shape, {anchor.config}});
    ratios.push_back(outcome.status == Status::ok ? outcome.time_us() / anchor.time_us : 1);
    if (std::ranges::min(ratios) > kTolerance || std::ranges::max(ratios) < 1 / kTolerance) continue;
    unchecked_.clear();
    return std::nullopt;
  }
  is_drifting_ = true;
  references_.emplace(anchor.shape, anchor);
  return Shift{anchor.shape, median(ratios), repeats_after(median(ratios))};
}

/// A cell's time is the median of its measurements, and those stay in the log. So it takes two to outvote one.
Trials DriftWatch::repeats_after(double slowdown) {
  const double within_reach = kClose * std::max(slowdown, 1 / slowdown);
  Trials trials;
  for (const Anchor& cell : unchecked_) {
    const Anchor& reference = references_.try_emplace(cell.shape, anchor_on(cell.shape).value_or(cell)).first->second;
    if (cell.config == reference.config || cell.time_us > within_reach * reference.time_us) continue;
    trials.insert(trials.end(), 2, {cell.shape, {cell.config}});
  }
  unchecked_.clear();
  return trials;
}

std::optional<std::size_t> DriftWatch::reference_for(std::size_t shape) {
  const auto leader = is_drifting_ ? anchor_on(shape) : std::nullopt;
  if (!leader) return std::nullopt;
  Anchor& reference = references_.try_emplace(shape, *leader).first->second;
  if (reference.time_us > kWorthANewReference * leader->time_us || ledger_.is_ruled_out(reference.config)) {
    reference = *leader;
  }
  return reference.config;
}

void DriftWatch::correct(const Trial& trial, std::vector<Outcome>& outcomes) {
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    Outcome& outcome = outcomes[i];
    if (outcome.status != Status::ok) continue;
    if (!is_drifting_ && !ledger_.is_baseline(trial.configs[i])) {
      unchecked_.push_back({trial.configs[i], trial.shape, outcome.time_us()});
    }
    if (trial.reference && outcome.reference_us) {
      outcome.slowdown = *outcome.reference_us / references_.at(trial.shape).time_us;
    }
  }
}

}  // namespace gemmsmith
