#include "tuner/search/peer_search.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/constants.hpp"
#include "tuner/search/side_by_side.hpp"

namespace gemmsmith {

PeerSearch::PeerSearch(SearchState& state, const PeerGoal& goal, std::uint64_t seed, std::size_t width)
    : state_(state),
      goal_(goal.configs),
      width_(width),
      random_(seed),
      generator_(state, random_),
      shapes_(state.shape_count()) {
  std::iota(shapes_.begin(), shapes_.end(), 0);
  for (const Config& config : goal.first) state.add(config);
  state.add_starts();
  state.add_baseline();
}

Batch PeerSearch::next() {
  Trials trials = open_cells();
  if (trials.empty()) {
    add_candidates();
    trials = open_cells();
  }
  if (!trials.empty()) return {"sweep", std::move(trials)};
  return {"finish", side_by_side(state_, shapes_, SIZE_MAX, {.most_meetings = 1})};
}

/// By configuration, so that the first can run while the others are built.
Trials PeerSearch::open_cells() const {
  Trials trials;
  for (std::size_t config = 0; config < state_.config_count(); ++config) {
    for (const std::size_t shape : shapes_) {
      if (state_.is_open(config, shape)) trials.push_back({shape, {config}});
    }
  }
  return trials;
}

void PeerSearch::add_candidates() {
  std::size_t fewest = goal_;
  for (const std::size_t shape : shapes_) {
    if (!state_.is_closed(shape)) fewest = std::min(fewest, state_.ranking(shape).size());
  }
  if (state_.config_count() >= kSearch.peer_tries * goal_ + fewest) return;

  for (std::size_t added = 0; added < std::min({goal_ - fewest, width_, goal_ / kSearch.peer_generations + 1});
       ++added) {
    const std::size_t shape = shapes_[random_() % shapes_.size()];
    for (const Config& config : generator_.propose(shape, fewest < goal_ / 2)) state_.add(config);
  }
}

}  // namespace gemmsmith
