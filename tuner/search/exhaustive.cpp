#include "tuner/search/exhaustive.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {

void require_enumerable(const Family& family) {
  if (family.combinations() <= kSearch.most_exhaustive) return;
  throw InputError(
      "--exhaustive: {0} has {1:.0f} combinations of values, and the limit is {2:.0f}. Narrow them with --set, or "
      "leave the family out with --family; `gemmsmith families {0}` lists them",
      family.name, family.combinations(), kSearch.most_exhaustive);
}

ExhaustiveSweep::ExhaustiveSweep(SearchState& state, std::size_t width)
    : state_(state), shapes_(state.table().shapes_of(Origin::workload)), width_(width) {
  std::set<std::string> seen;  // points differ in parameters that do not apply
  const Filter count_cells = [&](const Config& config) {
    if (!seen.insert(config.text).second) return false;
    const Expression guard = state.kernel(config).guard();
    const std::size_t before = cells_;
    for (const std::size_t shape : shapes_) {
      if (!guard.holds(state.scope(shape))) continue;
      ++cells_;
      open_ += !state.contains(config.text) || state.is_open(state.add(config), shape) ? 1 : 0;
    }
    return cells_ > before;
  };
  std::vector<const Family*> families;
  for (const auto& [name, family] : state.timings().families) {
    if (!family.is_tunable() || family_unsupported_reason(family, state.timings().device, state.timings().dtype)) {
      continue;
    }
    require_enumerable(family);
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
    const std::size_t config = state_.add(configs_[done_]);
    for (const std::size_t shape : shapes_) {
      if (state_.is_open(config, shape)) {
        trials.push_back({.shape = shape, .configs = {config}, .runs_if_it_spills = true});
      }
    }
  }
  return {"exhaustive", std::move(trials)};
}

}  // namespace gemmsmith
