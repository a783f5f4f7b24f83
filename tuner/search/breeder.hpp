// Comes up with configurations that have not been tried: at random, or by changing one that is fast on a shape.
#pragma once

#include <optional>
#include <vector>

#include "tuner/search/ledger.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith {

class Breeder {
 public:
  Breeder(const Ledger& ledger, Random& random) : ledger_(ledger), random_(random) {}

  /// A new configuration that suits `shape`. `random_share` of them owe nothing to the timings so far.
  std::optional<Config> propose(std::size_t shape, double random_share, bool may_specialise);

 private:
  /// Families are drawn by how fast their best is on the shape, yet none is ever given up.
  std::vector<const Family*> families_by_chance(std::size_t shape, const std::vector<std::size_t>& ranking,
                                                double greed);
  std::optional<std::size_t> choose_parent(const Family& family, const std::vector<std::size_t>& ranking);

  const Ledger& ledger_;
  Random& random_;
};

}  // namespace gemmsmith
