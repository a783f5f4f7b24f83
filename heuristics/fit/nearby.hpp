// Which problems are alike, and making up problems that are like given ones.
#pragma once

#include <array>
#include <vector>

#include "core/problem.hpp"
#include "support/random.hpp"

namespace gemmsmith {

/// A problem's position in a space where those that rank configurations alike lie close. A unit is about a doubled
/// size.
class ShapeEmbedding {
 public:
  explicit ShapeEmbedding(const Problem& problem);
  [[nodiscard]] float distance_to(const ShapeEmbedding& other) const;

 private:
  std::array<float, 10> coordinates_;
};

std::vector<ShapeEmbedding> embeddings_of(const std::vector<Problem>& problems);

struct Neighbour {
  float distance;
  std::size_t index;
  auto operator<=>(const Neighbour&) const = default;
};

/// The `count` of `among` that are nearest to `embeddings[from]`, the nearest first, without `from` itself.
std::vector<Neighbour> nearest(const std::vector<ShapeEmbedding>& embeddings, std::size_t from,
                               const std::vector<std::size_t>& among, std::size_t count);

/// For each problem, the few others that are most like it.
std::vector<std::vector<Neighbour>> similar_problems(const std::vector<Problem>& problems);

/// Draws problems around and between given ones.
class ShapeSampler {
 public:
  explicit ShapeSampler(std::vector<Problem> problems);

  /// Mostly, each size lies between that of the problem and that of a similar one, give or take up to `octaves`
  /// doublings, and fewer where problems are dense. The further they stray, the more often a size comes from any other
  /// problem. Most sizes stay as round as they were, since kernels care what divides them.
  [[nodiscard]] Problem draw(std::size_t around, double octaves, Random& random) const;

 private:
  std::vector<Problem> problems_;
  std::vector<std::vector<Neighbour>> similar_;
};

}  // namespace gemmsmith
