#include "heuristics/fit/shortlist.hpp"

#include <algorithm>

#include <cmath>
#include <numeric>
#include <set>

#include "heuristics/constants.hpp"
#include "heuristics/fit/portfolio.hpp"
#include "heuristics/table/estimate.hpp"
#include "heuristics/table/nearby.hpp"

namespace gemmsmith {
namespace {

/// A leaf covers the shapes around those that it was fitted on, which is reckless with a candidate that was tried on
/// only one or two, unless a shape has nothing else.
std::vector<const Candidate*> well_measured(const TimingTable& table, const std::vector<std::size_t>& shapes) {
  std::set<const Candidate*> kept;
  for (const Candidate& candidate : table.candidates) {
    std::size_t legal = 0;
    std::size_t timed = 0;
    for (const std::size_t shape : shapes) {
      legal += candidate.cells[shape].state != Cell::State::illegal ? 1 : 0;
      timed += candidate.cells[shape].is_timed() ? 1 : 0;
    }
    if (timed >= std::clamp<std::size_t>((legal + 1) / 2, 1, kFit.enough_shapes)) kept.insert(&candidate);
  }
  for (const std::size_t shape : shapes) {
    if (std::ranges::none_of(kept, [&](auto* each) { return each->cells[shape].is_timed(); })) {
      kept.insert(table.winner(shape));
    }
  }
  return {kept.begin(), kept.end()};
}

/// A leaf serves what lies between the measured shapes too. Rows that each blend a shape with a similar one ask for
/// candidates that are good on both.
Samples with_blends(Samples samples) {
  const std::size_t each = std::min(kFit.blended_rows / samples.size(), kFit.most_blends);
  const std::vector<ShapeEmbedding> embeddings = embeddings_of(samples.problems);
  std::vector<std::size_t> measured(samples.size());
  std::iota(measured.begin(), measured.end(), 0);
  for (const std::size_t row : measured) {
    const std::vector<Neighbour> similar = nearest(embeddings, row, measured, each);
    for (const Neighbour& other : similar) {
      const std::span<float> blend = samples.losses.add_row();
      std::ranges::transform(samples.losses[row], samples.losses[other.index], blend.begin(),
                             [](float own, float theirs) { return theirs < kFailure ? (own + theirs) / 2 : own; });
      samples.problems.push_back(samples.problems[row]);
      samples.weights.push_back(samples.weights[row] * kFit.blended_share / static_cast<double>(similar.size()));
    }
    if (!similar.empty()) samples.weights[row] *= 1 - kFit.blended_share;
  }
  return samples;
}

}  // namespace

Shortlist shortlist_for(const TimingTable& table, const std::vector<std::size_t>& shapes, std::size_t size,
                        Objective objective) {
  const std::vector<const Candidate*> eligible = well_measured(table, shapes);
  Samples samples = estimate_losses(table, shapes, eligible);
  weigh_for(objective, table, shapes, samples);
  std::vector<bool> is_always_legal;
  for (const Candidate* candidate : eligible) is_always_legal.push_back(candidate->choice.is_always_legal());

  const double penalty = kFit.luck_penalty * kFit.noise * std::log(static_cast<double>(eligible.size()));
  const Samples blended = with_losses_for(objective, with_blends(samples));
  const std::vector<std::size_t> chosen =
      choose_portfolio(blended.losses, blended.weights, is_always_legal, size, penalty);
  Shortlist shortlist{{}, samples.with_choices(chosen)};
  for (const std::size_t column : chosen) shortlist.members.push_back(eligible[column]);
  return shortlist;
}

}  // namespace gemmsmith
