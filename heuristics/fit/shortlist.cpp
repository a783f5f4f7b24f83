#include "heuristics/fit/shortlist.hpp"

#include <algorithm>
#include <set>

#include "heuristics/constants.hpp"
#include "heuristics/fit/estimate.hpp"
#include "heuristics/fit/portfolio.hpp"

namespace gemmsmith {

std::vector<const Candidate*> well_measured(const CandidateTable& table, const std::vector<std::size_t>& shapes) {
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

Shortlist shortlist_for(const CandidateTable& table, const std::vector<std::size_t>& shapes, std::size_t size,
                        Objective objective, bool with_understudies) {
  const std::vector<const Candidate*> eligible = well_measured(table, shapes);
  Samples samples = estimate_losses(table, shapes, eligible);
  weigh_for(objective, table, shapes, samples);
  std::vector<bool> is_always_legal;
  for (const Candidate* candidate : eligible) is_always_legal.push_back(candidate->choice.is_always_legal());

  const Samples costs = with_losses_for(objective, samples);
  std::vector<std::size_t> chosen =
      choose_portfolio(costs.losses, costs.weights, is_always_legal, size, kFit.noise / 2);
  std::vector<std::size_t> rest;
  for (std::size_t i = 0; with_understudies && i < eligible.size(); ++i) {
    const auto is_gap = [&](std::size_t shape) { return eligible[i]->cells[shape].state == Cell::State::unmeasured; };
    const bool has_few_gaps = 10 * std::ranges::count_if(shapes, is_gap) <= std::ssize(shapes);
    if (has_few_gaps && std::ranges::count(chosen, i) == 0) rest.push_back(i);
  }
  const std::size_t room = std::min(size - chosen.size(), rest.size());
  for (const std::size_t i :
       choose_portfolio(costs.losses.with_columns(rest), costs.weights, {}, room, kFit.noise / 2)) {
    chosen.push_back(rest[i]);
  }
  Shortlist shortlist{{}, samples.with_choices(chosen)};
  for (const std::size_t column : chosen) shortlist.members.push_back(eligible[column]);
  return shortlist;
}

}  // namespace gemmsmith
