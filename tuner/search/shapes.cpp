#include "tuner/search/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "heuristics/constants.hpp"
#include "heuristics/fit/nearby.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

double elements_of(const Problem& p) {
  const auto real = [](std::int64_t value) { return static_cast<double>(value); };
  return (real(p.m * p.k) + real(p.k * p.n) + real(p.m * p.n)) * real(p.b);
}

/// A model fixes n and k, while m follows the batch, the tokens or the picture, and is often a power of two.
std::int64_t rows_between(std::int64_t fewest, std::int64_t most, Random& random) {
  const double octave =
      std::lerp(std::log2(static_cast<double>(fewest)), std::log2(static_cast<double>(most)), uniform(random));
  return std::clamp<std::int64_t>(std::llround(std::exp2(random() % 2 == 0 ? std::round(octave) : octave)), fewest,
                                  most);
}

}  // namespace

std::vector<std::size_t> representative_order(std::span<const Shape> shapes) {
  // At random, the often called ones likely first: sorting exponential waiting times draws in proportion to weights.
  Random random(1);
  std::vector<std::pair<double, std::size_t>> draws;
  for (const Shape& shape : shapes) {
    draws.emplace_back(-std::log(1 - uniform(random)) / static_cast<double>(std::max<std::int64_t>(shape.count, 1)),
                       draws.size());
  }
  std::ranges::sort(draws);
  std::vector<std::size_t> order;
  for (const auto& entry : draws) order.push_back(entry.second);

  // The front is then sorted by greedy k-medoids, in which a shape that is called more than most counts for more.
  const std::span front = std::span(order).first(std::min(order.size(), kSearch.medoid_sample));
  const std::vector<ShapeEmbedding> embeddings = embeddings_of(problems_of(shapes));
  std::vector<float> gaps(shapes.size(), std::numeric_limits<float>::infinity());
  const auto gap_with = [&](std::size_t medoid, std::size_t shape) {
    return std::min(gaps[shape], embeddings[medoid].distance_to(embeddings[shape]));
  };
  double mean_count = 0;
  for (const std::size_t shape : front) {
    mean_count += static_cast<double>(shapes[shape].count) / static_cast<double>(front.size());
  }
  const auto weight_of = [&](std::size_t shape) {
    return std::max(static_cast<double>(shapes[shape].count) / std::max(mean_count, 1.0), 1.0);
  };
  for (std::size_t taken = 0; taken < std::min(front.size(), kFit.enough_sampled); ++taken) {
    std::pair<double, std::size_t> best{std::numeric_limits<double>::infinity(), taken};
    for (std::size_t i = taken; i < front.size(); ++i) {
      double cost = kSearch.medoid_size_penalty * std::log2(shapes[front[i]].problem.flops());
      for (const std::size_t shape : front) cost += weight_of(shape) * gap_with(front[i], shape);
      best = std::min(best, {cost, i});
    }
    std::swap(front[taken], front[best.second]);
    for (const std::size_t shape : front) gaps[shape] = gap_with(front[taken], shape);
  }
  return order;
}

std::vector<Shape> shapes_nearby(const std::vector<Shape>& own, std::size_t count) {
  std::vector<Problem> problems = problems_of(own);
  std::ranges::sort(problems);
  const double most_flops = std::ranges::max(problems, {}, &Problem::flops).flops();
  const double most_elements = elements_of(std::ranges::max(problems, {}, elements_of));
  const std::int64_t fewest_rows = problems.front().m;
  const std::int64_t most_rows = problems.back().m;
  const ShapeSampler sampler(problems);
  std::set<Problem> taken(problems.begin(), problems.end());
  Random random(1);
  std::vector<Shape> nearby;
  // Each round visits every shape once, in a new order.
  std::vector<std::size_t> round;
  for (std::size_t tries = 0; nearby.size() < count && tries < kSearch.nearby_tries * count; ++tries) {
    while (tries % problems.size() == 0 && round.size() < problems.size()) round.push_back(round.size());
    std::swap(round[random() % round.size()], round.back());
    Problem problem = sampler.draw(round.back(), kFit.formula_octaves, random);
    if (uniform(random) < kSearch.other_rows_share) problem.m = rows_between(fewest_rows, most_rows, random);
    round.pop_back();
    if (problem.flops() <= most_flops && elements_of(problem) <= most_elements && taken.insert(problem).second) {
      nearby.push_back({problem, 0});
    }
  }
  return nearby;
}

}  // namespace gemmsmith
