#include "tuner/search/drift.hpp"

#include <algorithm>

#include "support/statistics.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {

/// The fastest configuration whose time is from before the last anchor.
std::optional<DriftWatch::Anchor> DriftWatch::anchor_on(std::size_t shape) const {
  for (const std::size_t config : history_.ranking(shape, unchecked_.size() + 1)) {
    const auto is_it = [&](const Anchor& cell) { return cell.config == config && cell.shape == shape; };
    if (std::ranges::any_of(unchecked_, is_it)) continue;
    return Anchor{config, shape, history_.time_us(config, shape).value_or(0)};
  }
  return std::nullopt;
}

std::optional<DriftWatch::Anchor> DriftWatch::oldest_unchecked_on(std::size_t shape) const {
  const auto cell = std::ranges::find(unchecked_, shape, &Anchor::shape);
  return cell != unchecked_.end() ? std::optional(*cell) : std::nullopt;
}

std::optional<DriftWatch::Shift> DriftWatch::check_before(std::size_t shape, bool is_near_end, const Probe& probe) {
  const bool continues_a_run = !last_anchor_ && unchecked_.empty();
  return continues_a_run || since_anchor_ >= (is_near_end ? 1 : kSearch.anchor_every) ? check(shape, probe)
                                                                                      : std::nullopt;
}

std::optional<DriftWatch::Shift> DriftWatch::check_at_end(const Probe& probe) {
  for (int checks = 0; checks < kSearch.last_shapes && !unchecked_.empty(); ++checks) {
    if (auto shift = check(unchecked_.back().shape, probe)) return shift;
  }
  return std::nullopt;
}

std::optional<DriftWatch::Shift> DriftWatch::check(std::size_t shape, const Probe& probe) {
  if (is_drifting_) return std::nullopt;
  const auto is_ruled_out = [&](const Anchor& cell) { return history_.is_ruled_out(cell.config); };
  std::erase_if(unchecked_, is_ruled_out);
  if (const auto own = anchor_on(shape); own || oldest_unchecked_on(shape)) {
    last_anchor_ = own ? own : oldest_unchecked_on(shape);
  } else if (!last_anchor_ || is_ruled_out(*last_anchor_)) {
    last_anchor_ = unchecked_.empty() ? std::nullopt : std::optional(unchecked_.front());
  }
  if (!last_anchor_) return std::nullopt;

  since_anchor_ = 0;
  const Anchor anchor = *last_anchor_;
  std::vector<double> ratios;
  while (ratios.size() < kSearch.drift_proofs) {
    const Outcome outcome = probe({anchor.shape, {anchor.config}});
    ratios.push_back(outcome.status == Status::ok ? outcome.time_us() / anchor.time_us : 1);
    if (std::ranges::min(ratios) > kSearch.drift_tolerance || std::ranges::max(ratios) < 1 / kSearch.drift_tolerance) {
      continue;
    }
    std::erase_if(unchecked_, [&](const Anchor& cell) { return cell.shape == anchor.shape; });
    return std::nullopt;
  }
  is_drifting_ = true;
  references_.emplace(anchor.shape, anchor);
  return Shift{anchor.shape, median(ratios), repeats_after(median(ratios))};
}

/// A cell's time is the median of its measurements, and those stay in the log. So it takes two to outvote one.
Trials DriftWatch::repeats_after(double slowdown) {
  const double within_reach = kSearch.close * std::max(slowdown, 1 / slowdown);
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
  if (reference.time_us > kSearch.new_reference_gain * leader->time_us || history_.is_ruled_out(reference.config)) {
    reference = *leader;
  }
  return reference.config;
}

/// How far the trial's reference is off its first time, if it has one.
std::optional<double> DriftWatch::slowdown_of(const Trial& trial, const Outcome& outcome) const {
  if (!trial.reference || !outcome.reference_us) return std::nullopt;
  return *outcome.reference_us / references_.at(trial.shape).time_us;
}

bool DriftWatch::is_doubtful(const Trial& trial, const std::vector<Outcome>& outcomes) const {
  const std::optional<double> slowdown = slowdown_of(trial, outcomes.front());
  if (!slowdown) return false;
  const double now = *slowdown;
  const double before = last_slowdowns_.contains(trial.shape) ? last_slowdowns_.at(trial.shape) : 1;
  const auto could_lead = [&](const Outcome& outcome) {
    return outcome.time_us() / std::max(now, before) < kSearch.close * history_.best_us(trial.shape).value_or(0);
  };
  const auto is_ok = [](const Outcome& outcome) { return outcome.status == Status::ok; };
  return std::max(now / before, before / now) > kSearch.correction_jump && std::ranges::all_of(outcomes, is_ok) &&
         std::ranges::any_of(outcomes, could_lead);
}

void DriftWatch::correct(const Trial& trial, std::vector<Outcome>& outcomes) {
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    Outcome& outcome = outcomes[i];
    if (outcome.status != Status::ok) continue;
    if (!is_drifting_ && !history_.is_baseline(trial.configs[i])) {
      unchecked_.push_back({trial.configs[i], trial.shape, outcome.time_us()});
      if (unchecked_.size() > kSearch.most_unchecked) unchecked_.pop_front();
      ++since_anchor_;
    }
    if (const auto slowdown = slowdown_of(trial, outcome)) outcome.slowdown = last_slowdowns_[trial.shape] = *slowdown;
  }
}

}  // namespace gemmsmith
