// Which problems are alike, and making up problems that are like given ones.
#pragma once

#include <array>
#include <random>
#include <vector>

#include "kernels/spec/problem.hpp"

namespace gemmsmith {

using Random = std::mt19937_64;

/// Evenly spread in [0, 1). The standard's distributions differ between libraries, and a model must not.
inline double uniform(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

/// A problem's place in a space where those that rank configurations alike lie close. A unit is about a doubled size.
class Place {
 public:
  explicit Place(const Problem& problem);
  [[nodiscard]] float distance_to(const Place& other) const;

 private:
  std::array<float, 10> coordinates_;
};

std::vector<Place> places_of(const std::vector<Problem>& problems);

struct Neighbour {
  float distance;
  std::size_t index;
  auto operator<=>(const Neighbour&) const = default;
};

/// The `count` of `among` that are nearest to `places[from]`, the nearest first, without `from` itself.
std::vector<Neighbour> nearest(const std::vector<Place>& places, std::size_t from,
                               const std::vector<std::size_t>& among, std::size_t count);

/// Draws problems around and between given ones.
class Surroundings {
 public:
  explicit Surroundings(std::vector<Problem> problems);

  /// Mostly, each size lies between that of the problem and that of a similar one, give or take up to `octaves`
  /// doublings, and fewer where problems are dense. Most sizes stay as round as they were, since kernels care what
  /// divides them.
  [[nodiscard]] Problem draw(std::size_t around, double octaves, Random& random) const;

 private:
  std::vector<Problem> problems_;
  std::vector<std::vector<Neighbour>> similar_;
};

}  // namespace gemmsmith
