#include "heuristics/fit/nearby.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "heuristics/constants.hpp"

namespace gemmsmith {
namespace {

float level(std::int64_t size) {
  const float octave = std::log2(static_cast<float>(size));
  return std::min(octave, (octave + kFit.large_octave) / 2);
}

float alignment(std::int64_t size) {
  return kFit.alignment_weight * static_cast<float>(std::countr_zero(to_size(size | 16)));
}

float flag(bool is_set) { return is_set ? kFit.flag_distance : 0; }

std::int64_t size_near(std::int64_t size, std::int64_t other, double octaves, Random& random) {
  if (uniform(random) < kFit.unchanged_share) return size;
  const double between = std::pow(static_cast<double>(other) / static_cast<double>(size), uniform(random));
  const double up = uniform(random);
  const double wanted = static_cast<double>(size) * between * std::exp2(octaves * (up - uniform(random)));
  const auto coarsest = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::min(wanted, static_cast<double>(size)))) / 4);
  const std::int64_t model = uniform(random) < kFit.rerounded_share ? std::int64_t{1} << (random() % 8) : size;
  const std::int64_t step = std::gcd(model, std::clamp<std::int64_t>(coarsest, 1, 128));
  return std::clamp<std::int64_t>(std::llround(wanted / static_cast<double>(step)) * step, 1, kMaxDimension);
}

}  // namespace

ShapeEmbedding::ShapeEmbedding(const Problem& p)
    : coordinates_{level(p.m) * kFit.m_weight,
                   level(p.n),
                   level(p.k) / kFit.m_weight,
                   level(p.b) / kFit.m_weight,
                   alignment(p.m) / 2,
                   alignment(p.n),
                   alignment(p.k),
                   flag(p.rhs_constant),
                   flag(p.trans_a),
                   flag(p.trans_b)} {}

float ShapeEmbedding::distance_to(const ShapeEmbedding& other) const {
  float distance = 0;
  for (std::size_t i = 0; i < coordinates_.size(); ++i) distance += std::abs(coordinates_[i] - other.coordinates_[i]);
  return distance;
}

std::vector<ShapeEmbedding> embeddings_of(const std::vector<Problem>& problems) {
  std::vector<ShapeEmbedding> embeddings(problems.begin(), problems.end());
  return embeddings;
}

std::vector<Neighbour> nearest(const std::vector<ShapeEmbedding>& embeddings, std::size_t from,
                               const std::vector<std::size_t>& among, std::size_t count) {
  std::vector<Neighbour> all;
  if (count == 0) return all;

  const std::size_t stride = 1 + (std::max<std::size_t>(among.size(), 1) - 1) / kFit.most_searched;
  for (std::size_t at = from % stride; at < among.size(); at += stride) {
    const std::size_t index = among[at];
    if (index != from) all.push_back({embeddings[from].distance_to(embeddings[index]), index});
  }
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(count, all.size()));
  std::partial_sort(all.begin(), end, all.end());
  return {all.begin(), end};
}

std::vector<std::vector<Neighbour>> similar_problems(const std::vector<Problem>& problems) {
  const std::vector<ShapeEmbedding> embeddings = embeddings_of(problems);
  std::vector<std::size_t> all(problems.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::vector<Neighbour>> similar;
  for (const std::size_t i : all) similar.push_back(nearest(embeddings, i, all, kFit.similar_shapes));
  return similar;
}

ShapeSampler::ShapeSampler(std::vector<Problem> problems)
    : problems_(std::move(problems)), similar_(similar_problems(problems_)) {}

Problem ShapeSampler::draw(std::size_t around, double octaves, Random& random) const {
  const std::vector<Neighbour>& similar = similar_[around];
  Problem problem = problems_[around];
  const Problem& other = problems_[similar.empty() ? around : similar[random() % similar.size()].index];
  if (!similar.empty()) octaves = std::min(similar.back().distance / 2.0, octaves);
  for (const auto size : {&Problem::m, &Problem::n, &Problem::k}) {
    const Problem& lender = problems_[random() % problems_.size()];
    problem.*size = uniform(random) < kFit.borrowed_share * octaves * octaves
                        ? size_near(lender.*size, lender.*size, octaves, random)
                        : size_near(problem.*size, other.*size, octaves, random);
  }
  if (problem.b > 1) problem.b = size_near(problem.b, other.b, octaves, random);
  return problem;
}

}  // namespace gemmsmith
