// Comes up with configurations to try on a shape: it draws many, at random or by changing a fast one, and keeps those
// that the surrogate expects most of.
#pragma once

#include <optional>
#include <vector>

#include "tuner/search/space.hpp"
#include "tuner/search/surrogate.hpp"

namespace gemmsmith {

class CandidateGenerator {
 public:
  CandidateGenerator(const SearchState& state, Random& random)
      : state_(state), random_(random), surrogate_(state, random) {}

  /// A few that are untried and promising on the shape; none if none can be found. While exploring,
  /// more of them owe nothing to the fast ones, and none compiles a size in.
  std::vector<Config> propose(std::size_t shape, bool is_exploring);
  /// Any configuration of the family that suits the shape, if one can be found.
  std::optional<Config> first_of(const Family& family, std::size_t shape);

 private:
  std::vector<Config> pick_listed(std::size_t shape, bool is_unguided);
  std::vector<Config> draw_candidates(const Family& family, std::size_t shape, bool is_exploring, std::size_t size);
  std::vector<Config> most_promising(const std::vector<const Config*>& configs, std::size_t shape, std::size_t count);
  /// Families are drawn by how fast their best is on the shape, yet none is ever given up.
  std::vector<const Family*> families_by_chance(std::size_t shape, double exponent);
  std::optional<std::size_t> choose_parent(const Family& family, const std::vector<std::size_t>& ranking);
  [[nodiscard]] Filter new_and_suited(std::size_t shape, bool may_specialise) const;

  const SearchState& state_;
  Random& random_;
  Surrogate surrogate_;
};

}  // namespace gemmsmith
