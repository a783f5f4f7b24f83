#include "heuristics/distil.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "heuristics/forest.hpp"

namespace gemmsmith {
namespace {

/// Mostly within a factor of two, and as round as `size` is, since kernels care what divides a size.
std::int64_t jittered(std::int64_t size, std::mt19937_64& random) {
  constexpr double kUnchangedShare = 0.3;
  constexpr double kMostOctaves = 1.5;
  if (uniform(random) < kUnchangedShare) return size;
  const double up = uniform(random);
  const double wanted = static_cast<double>(size) * std::exp2(kMostOctaves * (up - uniform(random)));
  const auto coarsest = static_cast<std::int64_t>(std::bit_floor(to_size(size)) / 4);
  const std::int64_t step = std::gcd(size, std::clamp<std::int64_t>(coarsest, 1, 128));
  return std::clamp<std::int64_t>(std::llround(wanted / static_cast<double>(step)) * step, 1, kMaxDimension);
}

}  // namespace

std::vector<Sample> estimated_neighbours(const std::vector<Sample>& measured) {
  constexpr std::size_t kWanted = 6000;
  const std::size_t each = kWanted / measured.size() + 1;
  const Forest forest(measured);
  std::mt19937_64 random(2);
  std::vector<Sample> neighbours;
  for (const Sample& sample : measured) {
    for (std::size_t i = 0; i < each; ++i) {
      Problem problem = sample.problem;
      for (std::int64_t* size : {&problem.m, &problem.n, &problem.k}) *size = jittered(*size, random);
      if (problem.b > 1) problem.b = jittered(problem.b, random);
      neighbours.push_back({problem, sample.weight / static_cast<double>(each), forest.losses(problem)});
    }
  }
  return neighbours;
}

}  // namespace gemmsmith
