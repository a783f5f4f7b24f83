// Extremely randomised trees that estimate each choice's loss on any problem. A forest is too large to ship, but it
// is smooth where one tree would follow the noise, so it teaches the tree that is shipped.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "heuristics/sample.hpp"

namespace gemmsmith {

class Forest {
 public:
  explicit Forest(const std::vector<Sample>& samples);

  [[nodiscard]] std::vector<double> losses(const Problem& problem) const;

 private:
  struct Fork {
    std::size_t feature = 0;
    double threshold = 0;
    std::size_t low = 0;   ///< 0 in a leaf
    std::size_t high = 0;  ///< in a leaf, where its speeds start in `leaf_speeds_`
  };

  std::size_t grow(std::span<std::size_t> members, std::mt19937_64& random);
  [[nodiscard]] std::vector<double> total_speeds(std::span<const std::size_t> members) const;

  std::size_t choices_;
  std::vector<std::vector<double>> values_;  ///< by feature and sample
  std::vector<double> speeds_;               ///< by sample and choice; relative to the best
  std::vector<Fork> forks_;
  std::vector<double> leaf_speeds_;
  std::vector<std::size_t> roots_;
};

/// Evenly spread in [0, 1). The standard's distributions differ between libraries, and a model must not.
inline double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

}  // namespace gemmsmith
