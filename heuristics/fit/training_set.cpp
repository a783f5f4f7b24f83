#include "heuristics/fit/training_set.hpp"

#include <algorithm>
#include <numeric>

#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/teacher.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

/// The application's own shapes keep a fixed `share` of all weight, so that the tree still serves exactly those.
std::vector<double> kept_weights(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                                 std::vector<double> weights, double share) {
  const auto is_own = [&](std::size_t row) { return table.shapes[shapes[row]].count > 0; };
  double own = 0;
  for (std::size_t row = 0; row < shapes.size(); ++row) own += is_own(row) ? weights[row] : 0;
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    weights[row] *= is_own(row) ? share * static_cast<double>(shapes.size()) / own : share;
  }
  return weights;
}

/// Gives the gaps of the measured samples their predicted losses, at the level of the times that each sample has.
void fill_gaps(Samples& samples, const std::vector<std::size_t>& shapes, const std::vector<const Candidate*>& sources) {
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    const std::span losses = samples.losses[row];
    const std::span predicted = samples.predicted[row];
    std::vector<double> offsets;
    for (std::size_t i = 0; i < losses.size(); ++i) {
      if (sources[i]->cells[shapes[row]].is_timed()) offsets.push_back(losses[i] - predicted[i]);
    }
    const auto offset = static_cast<float>(offsets.empty() ? 0 : median(offsets));
    for (std::size_t i = 0; i < losses.size(); ++i) {
      if (sources[i]->cells[shapes[row]].state == Cell::State::unmeasured) losses[i] = predicted[i] + offset;
    }
    make_relative(losses);
  }
}

/// An estimate is sometimes far off. Where most choices were timed on one of the application's own shapes, little is to
/// be gained by the risk.
void prefer_timed(Samples& samples, const CandidateTable& table, const std::vector<std::size_t>& shapes,
                  const std::vector<const Candidate*>& sources) {
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    const auto is_estimated = [&](const Candidate* source) {
      return source != nullptr && source->cells[shapes[row]].state == Cell::State::unmeasured;
    };
    if (table.shapes[shapes[row]].count == 0 ||
        2 * std::ranges::count_if(sources, is_estimated) > std::ssize(sources)) {
      continue;
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      samples.losses[row][i] += is_estimated(sources[i]) ? kFit.estimate_penalty : 0;
    }
  }
}

}  // namespace

TrainingSet::TrainingSet(const CandidateTable& table, const std::vector<std::size_t>& shapes, std::size_t size,
                         const KernelChoice& generic, Objective objective, bool may_predict) {
  Shortlist shortlist = shortlist_for(table, shapes, size, objective, may_have_formulas(table, shapes));
  const std::optional<Formulas> formulas = trusted_formulas(table, shapes, shortlist);
  sources_ = std::move(shortlist.members);
  samples_ = std::move(shortlist.samples);
  for (const Candidate* source : sources_) choices_.push_back(source->choice);
  if (formulas) {
    for (std::size_t i = 0; i < choices_.size(); ++i) choices_[i].cost = (*formulas)[i];
    add_predicted_neighbours(samples_, kept_weights(table, shapes, samples_.weights, kFit.own_share / 2), *formulas,
                             kFit.synthetic_shapes * (may_predict ? 1 : kFit.close_effort));
    fill_gaps(samples_, shapes, sources_);
  }
  if (!choices_.front().is_always_legal()) lead_with(generic);
  find_illegal(0);
  if (!formulas && size > 1 && choices_.size() > 1) {
    samples_ = samples_with_fallback(0);  // or the forest would take the edge of a guard for slowness
    add_learnt_neighbours(samples_, kept_weights(table, shapes, samples_.weights, kFit.own_share));
    find_illegal(shapes.size());
  }
  prefer_timed(samples_, table, shapes, sources_);
  samples_ = with_losses_for(objective, std::move(samples_));
  for (const auto& [row, choice] : illegal_) samples_.losses[row][choice] = kFailure;
}

Samples TrainingSet::samples_with_fallback(std::size_t fallback) const {
  Samples samples = samples_;
  for (const auto& [row, choice] : illegal_) {
    samples.losses[row][choice] = samples.losses[row][fallback] + kFit.noise / 10;
  }
  return samples;
}

/// Nothing is known of the generic choice, so it counts as slower than any that was measured.
void TrainingSet::lead_with(const KernelChoice& generic) {
  sources_.insert(sources_.begin(), nullptr);
  choices_.insert(choices_.begin(), generic);
  std::vector<std::size_t> columns(choices_.size());
  std::iota(columns.begin() + 1, columns.end(), 0);
  samples_ = samples_.with_choices(columns);
  for (std::size_t row = 0; row < samples_.size(); ++row) {
    const std::span<float> losses = samples_.losses[row];
    float slowest = 0;
    for (const float loss : losses) slowest = std::max(slowest, loss < kFailure ? loss : 0);
    losses.front() = slowest + kFit.generic_loss;
    if (has_formulas()) samples_.predicted[row].front() = kFailure;
  }
}

void TrainingSet::find_illegal(std::size_t first_sample) {
  if (std::ranges::all_of(choices_, &KernelChoice::is_always_legal)) return;
  for (std::size_t row = first_sample; row < samples_.size(); ++row) {
    const Scope scope = problem_scope(samples_.problems[row]);
    for (std::size_t i = 1; i < choices_.size(); ++i) {
      if (!choices_[i].guard.holds(scope)) illegal_.emplace_back(row, i);
    }
  }
}

}  // namespace gemmsmith
