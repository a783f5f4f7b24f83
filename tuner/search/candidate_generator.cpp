#include "tuner/search/candidate_generator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/constants.hpp"

namespace gemmsmith {

std::vector<Config> CandidateGenerator::propose(std::size_t shape, bool is_exploring) {
  surrogate_.update();

  const bool is_unguided = uniform(random_) < kSearch.curiosity.at(is_exploring);
  if (state_.is_listed()) return pick_listed(shape, is_unguided);
  const std::vector<const Family*> families = families_by_chance(shape, kSearch.family_exponent.at(is_exploring));
  for (const Family* family : families) {
    const std::vector<Config> candidates =
        draw_candidates(*family, shape, is_exploring, is_unguided ? 1 : kSearch.candidates);
    std::vector<const Config*> configs;
    for (const Config& config : candidates) configs.push_back(&config);
    if (!configs.empty()) return most_promising(configs, shape, 1);
  }
  for (const Family* family : families) {
    if (auto config = first_of(*family, shape)) return {*config};
  }
  return {};
}

std::optional<Config> CandidateGenerator::first_of(const Family& family, std::size_t shape) {
  if (!state_.may_apply(family, shape)) return std::nullopt;
  const std::optional<Config> general = sample_config(family, random_, new_and_suited(shape, false));
  // Some families compile a size in whatever their parameters are.
  return general ? general : sample_config(family, random_, new_and_suited(shape, true));
}

std::vector<Config> CandidateGenerator::pick_listed(std::size_t shape, bool is_unguided) {
  std::vector<std::size_t> left(state_.config_count());
  std::iota(left.begin(), left.end(), 0);
  std::vector<const Config*> drawn;
  while (!left.empty() && drawn.size() < (is_unguided ? kSearch.listed_picked : kSearch.listed_drawn)) {
    std::swap(left[random_() % left.size()], left.back());
    if (state_.is_open(left.back(), shape)) drawn.push_back(&state_.config(left.back()));
    left.pop_back();
  }
  return most_promising(drawn, shape, kSearch.listed_picked);
}

std::vector<Config> CandidateGenerator::draw_candidates(const Family& family, std::size_t shape, bool is_exploring,
                                                        std::size_t size) {
  const std::vector<std::size_t> ranking = state_.ranking(shape);
  const bool at_random = uniform(random_) < kSearch.curiosity.at(is_exploring);

  const Filter filter =
      new_and_suited(shape, !is_exploring && !at_random && state_.table().origin(shape) != Origin::domain &&
                                uniform(random_) < kSearch.curiosity.later);
  std::vector<Config> candidates;
  while (candidates.size() < size) {
    const auto parent = at_random ? std::nullopt : choose_parent(family, ranking);
    auto config = parent ? mutate_config(family, state_.config(*parent), random_, filter) : std::nullopt;
    if (!config) config = sample_config(family, random_, filter);
    if (!config) break;
    candidates.push_back(std::move(*config));
  }
  return candidates;
}

std::vector<Config> CandidateGenerator::most_promising(const std::vector<const Config*>& configs, std::size_t shape,
                                                       std::size_t count) {
  std::vector<float> speeds = surrogate_.predicted_speeds(configs, shape);
  std::vector<Config> best;
  while (best.size() < std::min(count, configs.size())) {
    const auto top = std::ranges::max_element(speeds);
    best.push_back(*configs[to_size(top - speeds.begin())]);
    *top = -1;
  }
  return best;
}

Filter CandidateGenerator::new_and_suited(std::size_t shape, bool may_specialise) const {
  return [this, shape, may_specialise](const Config& config) {
    if (state_.contains(config.text)) return false;
    const Kernel kernel = state_.kernel(config);
    return state_.suits(kernel, shape) && (may_specialise || kernel.compiled_sizes().empty());
  };
}

std::vector<const Family*> CandidateGenerator::families_by_chance(std::size_t shape, double exponent) {
  const std::vector<std::size_t> ranking = state_.ranking(shape);
  std::vector<std::pair<double, const Family*>> draws;
  for (const auto& entry : state_.timings().families) {
    const Family& family = entry.second;
    if (!family.is_tunable() || !state_.may_apply(family, shape)) continue;
    const auto best =
        std::find_if(ranking.begin(), ranking.end(), [&](auto c) { return state_.config(c).family == family.name; });
    const double speed =
        best == ranking.end() ? 1 : *state_.ranked_us(ranking.front(), shape) / *state_.ranked_us(*best, shape);
    // Sorting exponential waiting times draws without replacement, in proportion to the weights.
    draws.emplace_back(std::exponential_distribution(std::pow(speed, exponent) + kSearch.least_family_weight)(random_),
                       &family);
  }
  std::stable_sort(draws.begin(), draws.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
  std::vector<const Family*> families;
  families.reserve(draws.size());
  for (const auto& entry : draws) families.push_back(entry.second);
  return families;
}

/// The fastest half of the time, the next a quarter, and so on. The children of a specialised configuration would serve
/// one size only, so those are no parents.
std::optional<std::size_t> CandidateGenerator::choose_parent(const Family& family,
                                                             const std::vector<std::size_t>& ranking) {
  std::optional<std::size_t> parent;
  for (const std::size_t config : ranking) {
    if (state_.config(config).family != family.name || state_.is_specialised(config)) continue;
    parent = config;
    if (random_() % 2 == 0) break;
  }
  return parent;
}

}  // namespace gemmsmith
