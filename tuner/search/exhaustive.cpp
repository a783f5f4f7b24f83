#include "tuner/search/exhaustive.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {

ExhaustiveSweep::ExhaustiveSweep(TuningHistory& history, std::size_t own_shapes, std::size_t width)
    : history_(history), shapes_(own_shapes), width_(width) {
  std::set<std::string> seen;  // points differ in parameters that do not apply
  const Filter count_cells = [&](const Config& config) {
    if (!seen.insert(config.text).second) return false;
    const Expression guard = history.kernel(config).guard();
    const std::size_t before = cells_;
    for (std::size_t shape = 0; shape < shapes_; ++shape) {
      if (!guard.holds(history.scope(shape))) continue;
      ++cells_;
      open_ += !history.contains(config.text) || history.is_open(history.add(config), shape) ? 1 : 0;
    }
    return cells_ > before;
  };
  std::vector<const Family*> families;
  for (const auto& [name, family] : history.timings().families) {
    if (!family.is_tunable() || family_unsupported_reason(family, history.timings().device, history.timings().dtype)) {
      continue;
    }
    if (points_in(family) > kSearch.most_exhaustive) {
      throw InputError(
          "--exhaustive: {} has {:.0f} combinations of values, and the limit is {:.0f}. Narrow them with --set, or "
          "leave the family out with --family; `gemmsmith families {}` lists them",
          name, points_in(family), kSearch.most_exhaustive, name);
    }
    families.push_back(&family);
  }
  for (const Family* family : families) {
    std::ranges::move(enumerate_configs(*family, count_cells), std::back_inserter(configs_));
  }
  // A sweep that is cut short has then seen a fair sample.
  std::ranges::shuffle(configs_, Random(1));
}

Batch ExhaustiveSweep::next() {
  Trials trials;
  for (; done_ < configs_.size() && trials.size() < width_ * kSearch.trials_per_build; ++done_) {
    const std::size_t config = history_.add(configs_[done_]);
    for (std::size_t shape = 0; shape < shapes_; ++shape) {
      if (history_.is_open(config, shape)) {
        trials.push_back({.shape = shape, .configs = {config}, .runs_if_it_spills = true});
      }
    }
  }
  return {"exhaustive", std::move(trials)};
}

}  // namespace gemmsmith
