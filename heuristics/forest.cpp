#include "heuristics/forest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "heuristics/features.hpp"

namespace gemmsmith {

Forest::Forest(const std::vector<Sample>& samples) : choices_(samples.front().losses.size()) {
  for (const Feature& feature : features()) {
    std::vector<double>& values = values_.emplace_back();
    for (const Sample& sample : samples) values.push_back(std::log2(feature.value(sample.problem)));
  }
  for (const Sample& sample : samples) {
    for (const double loss : sample.losses) speeds_.push_back(std::exp(-loss));
  }
  // More samples need fewer trees for the same smoothness.
  const std::size_t trees = std::clamp<std::size_t>(50'000 / samples.size(), 20, 100);
  std::mt19937_64 random(1);
  std::vector<std::size_t> members(samples.size());
  while (roots_.size() < trees) {
    std::iota(members.begin(), members.end(), 0);
    roots_.push_back(grow(members, random));
  }
}

std::size_t Forest::grow(std::span<std::size_t> members, std::mt19937_64& random) {
  const std::size_t index = forks_.size();
  forks_.emplace_back();
  const std::vector<double> all = total_speeds(members);
  const auto count = static_cast<double>(members.size());

  // Each feature offers one random threshold, and the one that best separates the speeds is taken.
  Fork best;
  double best_separation = 0;
  std::vector<double> low(choices_);
  for (std::size_t feature = 0; feature < values_.size() && count > 2; ++feature) {
    const std::vector<double>& values = values_[feature];
    const auto [least, most] =
        std::minmax_element(members.begin(), members.end(), [&](auto x, auto y) { return values[x] < values[y]; });
    const double threshold = std::lerp(values[*least], values[*most], uniform(random));
    if (threshold >= values[*most]) continue;
    std::fill(low.begin(), low.end(), 0);
    double low_count = 0;
    for (const std::size_t member : members) {
      if (values[member] > threshold) continue;
      ++low_count;
      for (std::size_t i = 0; i < choices_; ++i) low[i] += speeds_[member * choices_ + i];
    }
    double separation = 0;
    for (std::size_t i = 0; i < choices_; ++i) separation += std::pow(low[i] - all[i] * low_count / count, 2);
    separation /= low_count * (count - low_count);
    if (separation <= best_separation) continue;
    best_separation = separation;
    best = {feature, threshold};
  }

  if (best_separation < 1e-12) {
    best = {.high = leaf_speeds_.size()};
    for (const double total : all) leaf_speeds_.push_back(total / count);
  } else {
    const auto is_low = [&](std::size_t member) { return values_[best.feature][member] <= best.threshold; };
    const auto middle = std::stable_partition(members.begin(), members.end(), is_low);
    best.low = grow({members.begin(), middle}, random);
    best.high = grow({middle, members.end()}, random);
  }
  forks_[index] = best;
  return index;
}

std::vector<double> Forest::total_speeds(std::span<const std::size_t> members) const {
  std::vector<double> totals(choices_);
  for (const std::size_t member : members) {
    for (std::size_t i = 0; i < choices_; ++i) totals[i] += speeds_[member * choices_ + i];
  }
  return totals;
}

std::vector<double> Forest::losses(const Problem& problem) const {
  std::vector<double> values;
  for (const Feature& feature : features()) values.push_back(std::log2(feature.value(problem)));
  std::vector<double> totals(choices_);
  for (const std::size_t root : roots_) {
    const Fork* fork = &forks_[root];
    while (fork->low != 0) fork = &forks_[values[fork->feature] <= fork->threshold ? fork->low : fork->high];
    for (std::size_t i = 0; i < choices_; ++i) totals[i] += leaf_speeds_[fork->high + i];
  }
  constexpr double kSlowest = 1e-3;  // a failure has no speed at all
  for (double& total : totals) total = -std::log(std::max(total / static_cast<double>(roots_.size()), kSlowest));
  return totals;
}

}  // namespace gemmsmith
