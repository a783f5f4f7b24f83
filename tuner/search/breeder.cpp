#include "tuner/search/breeder.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/spec/catalog.hpp"

namespace gemmsmith {

std::optional<Config> Breeder::propose(std::size_t shape, double random_share, bool may_specialise) {
  const auto filter = [&](bool allows_specialised) -> Filter {
    return [this, shape, allows_specialised](const Config& config) {
      if (ledger_.contains(config)) return false;
      const Kernel kernel = ledger_.kernel(config);
      return ledger_.suits(kernel, shape) && (allows_specialised || kernel.compiled_sizes().empty());
    };
  };
  const std::vector<std::size_t> ranking = ledger_.ranking(shape);
  const bool at_random = std::bernoulli_distribution(random_share)(random_);
  for (const Family* family : families_by_chance(shape, ranking, at_random ? 2 : 5)) {
    if (const auto parent = at_random ? std::nullopt : choose_parent(*family, ranking)) {
      if (auto child = mutate_config(*family, ledger_.config(*parent), random_, filter(may_specialise))) return child;
    }
    if (auto config = sample_config(*family, random_, filter(false))) return config;
  }
  // Some families compile a size in whatever their parameters are.
  for (const Family* family : families_by_chance(shape, ranking, 2)) {
    if (auto config = sample_config(*family, random_, filter(true))) return config;
  }
  return std::nullopt;
}

std::vector<const Family*> Breeder::families_by_chance(std::size_t shape, const std::vector<std::size_t>& ranking,
                                                       double greed) {
  constexpr double kLeastWeight = 0.02;
  std::vector<std::pair<double, const Family*>> race;
  for (const auto& entry : ledger_.timings().families) {
    const Family& family = entry.second;
    if (family.name == kBaselineFamily || !ledger_.may_apply(family, shape)) continue;
    const auto best =
        std::find_if(ranking.begin(), ranking.end(), [&](auto c) { return ledger_.config(c).family == family.name; });
    const double speed =
        best == ranking.end() ? 0.75 : *ledger_.time_us(ranking.front(), shape) / *ledger_.time_us(*best, shape);
    // Sorting exponential waiting times draws without replacement, in proportion to the weights.
    race.emplace_back(std::exponential_distribution(std::pow(speed, greed) + kLeastWeight)(random_), &family);
  }
  std::stable_sort(race.begin(), race.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
  std::vector<const Family*> families;
  families.reserve(race.size());
  for (const auto& entry : race) families.push_back(entry.second);
  return families;
}

/// The children of a specialised configuration would serve one size only, so those are no parents.
std::optional<std::size_t> Breeder::choose_parent(const Family& family, const std::vector<std::size_t>& ranking) {
  std::optional<std::size_t> parent;
  for (const std::size_t config : ranking) {
    if (ledger_.config(config).family != family.name || ledger_.is_specialised(config)) continue;
    parent = config;
    if (random_() % 2 == 0) break;
  }
  return parent;
}

}  // namespace gemmsmith
