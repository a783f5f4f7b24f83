#include "tuner/search/sweep.hpp"

#include <algorithm>
#include <numeric>

namespace gemmsmith {

Sweep::Sweep(Ledger& ledger, const SweepGoal& goal, std::uint64_t seed, std::size_t width)
    : ledger_(ledger),
      goal_(goal.configs),
      width_(width),
      random_(seed),
      breeder_(ledger, random_),
      shapes_(ledger.shape_count()) {
  std::iota(shapes_.begin(), shapes_.end(), 0);
  for (const Config& config : goal.first) ledger.add(config);
  ledger.add_starts();
  ledger.add_baseline();
}

Batch Sweep::next() {
  Trials trials = open_cells();
  if (trials.empty()) {
    breed();
    trials = open_cells();
  }
  if (!trials.empty()) return {"sweep", std::move(trials)};
  return {"finish", Survey(ledger_).finalists(shapes_, SIZE_MAX)};
}

/// By configuration, so that the first can run while the others are built.
Trials Sweep::open_cells() const {
  Trials trials;
  for (std::size_t config = 0; config < ledger_.config_count(); ++config) {
    for (const std::size_t shape : shapes_) {
      if (ledger_.is_open(config, shape)) trials.push_back({shape, {config}});
    }
  }
  return trials;
}

void Sweep::breed() {
  std::size_t fewest = goal_;
  for (const std::size_t shape : shapes_) {
    if (!ledger_.is_closed(shape)) fewest = std::min(fewest, ledger_.ranking(shape).size());
  }
  if (ledger_.config_count() >= 2 * goal_ + fewest) return;  // nearly all fail on some shape
  // Several generations, however many builds can run at once.
  for (std::size_t bred = 0; bred < std::min({goal_ - fewest, width_, goal_ / 5 + 1}); ++bred) {
    const std::size_t shape = shapes_[random_() % shapes_.size()];
    for (const Config& config : breeder_.propose({shape}, fewest < goal_ / 2)) ledger_.add(config);
  }
}

}  // namespace gemmsmith
