#include "tuner/search/probes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gemmsmith {

double distance(const Problem& one, const Problem& other) {
  // A size matters most while it is near a tile's, and hardly at all once it is huge.
  const auto gap = [](std::int64_t x, std::int64_t y) {
    const auto level = [](std::int64_t size) { return std::log2(1 / (1 / static_cast<double>(size) + 1 / 4096.0)); };
    return std::abs(level(x) - level(y));
  };
  const auto differs = [](bool x, bool y) { return x != y ? 1.0 : 0.0; };
  return 1.5 * gap(one.m, other.m) + gap(one.n, other.n) + 0.75 * gap(one.k, other.k) + 0.5 * gap(one.b, other.b) +
         2 * differs(one.rhs_constant, other.rhs_constant) + 3 * differs(one.trans_a, other.trans_a) +
         3 * differs(one.trans_b, other.trans_b);
}

std::vector<std::size_t> choose_probes(const std::vector<Shape>& shapes, std::size_t count) {
  // Greedy k-medoids, on an even sample if there are many shapes.
  constexpr std::size_t kMaxSample = 256;
  std::vector<std::size_t> sample;
  for (std::size_t i = 0; i < shapes.size(); i += shapes.size() / kMaxSample + 1) sample.push_back(i);
  std::vector<double> nearest(shapes.size(), std::numeric_limits<double>::infinity());
  const auto nearest_with = [&](std::size_t probe, std::size_t shape) {
    return std::min(nearest[shape], distance(shapes[probe].problem, shapes[shape].problem));
  };

  std::vector<std::size_t> probes;
  while (probes.size() < std::min(count, sample.size())) {
    std::pair<double, std::size_t> best{std::numeric_limits<double>::infinity(), 0};
    for (const std::size_t probe : sample) {
      if (nearest[probe] == 0) continue;
      double cost = 0.5 * std::log2(shapes[probe].problem.flops());
      for (const std::size_t shape : sample) cost += nearest_with(probe, shape);
      best = std::min(best, {cost, probe});
    }
    probes.push_back(best.second);
    for (const std::size_t shape : sample) nearest[shape] = nearest_with(best.second, shape);
  }
  return probes;
}

}  // namespace gemmsmith
