#include "tuner/search/sweep.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/constants.hpp"
#include "tuner/search/side_by_side.hpp"

namespace gemmsmith {

Sweep::Sweep(TuningHistory& history, const SweepGoal& goal, std::uint64_t seed, std::size_t width)
    : history_(history),
      goal_(goal.configs),
      width_(width),
      random_(seed),
      generator_(history, random_),
      shapes_(history.shape_count()) {
  std::iota(shapes_.begin(), shapes_.end(), 0);
  for (const Config& config : goal.first) history.add(config);
  history.add_starts();
  history.add_baseline();
}

Batch Sweep::next() {
  Trials trials = open_cells();
  if (trials.empty()) {
    add_candidates();
    trials = open_cells();
  }
  if (!trials.empty()) return {"sweep", std::move(trials)};
  return {"finish", side_by_side(history_, shapes_, SIZE_MAX, {.most_meetings = 1})};
}

/// By configuration, so that the first can run while the others are built.
Trials Sweep::open_cells() const {
  Trials trials;
  for (std::size_t config = 0; config < history_.config_count(); ++config) {
    for (const std::size_t shape : shapes_) {
      if (history_.is_open(config, shape)) trials.push_back({shape, {config}});
    }
  }
  return trials;
}

void Sweep::add_candidates() {
  std::size_t fewest = goal_;
  for (const std::size_t shape : shapes_) {
    if (!history_.is_closed(shape)) fewest = std::min(fewest, history_.ranking(shape).size());
  }
  if (history_.config_count() >= kSearch.sweep_tries * goal_ + fewest) return;

  for (std::size_t added = 0; added < std::min({goal_ - fewest, width_, goal_ / kSearch.sweep_generations + 1});
       ++added) {
    const std::size_t shape = shapes_[random_() % shapes_.size()];
    for (const Config& config : generator_.propose(shape, fewest < goal_ / 2)) history_.add(config);
  }
}

}  // namespace gemmsmith
