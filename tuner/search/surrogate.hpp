// Guesses how fast a configuration will be on a shape, from all that has been measured so far.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "heuristics/fit/forest.hpp"
#include "tuner/search/state.hpp"

namespace gemmsmith {

/// A forest for each family, over its parameters, the shape, and how they cut it into work-groups.
class Surrogate {
 public:
  Surrogate(const SearchState& state, Random& random) : state_(state), random_(random) {}

  /// Learns again if the state has grown enough to be worth it.
  void update();

  /// For each configuration, 1 if it should match the shape's best, down to 0 if it should be hopeless.
  /// One of a family that has too few timings to tell gets the benefit of the doubt.
  std::vector<float> predicted_speeds(const std::vector<const Config*>& configs, std::size_t shape);

 private:
  struct Traits {
    std::vector<float> parameters;  ///< in the order of the family's `columns`
    Cut cut;
    double group_items = 1;
  };
  struct Learner {
    std::map<std::string, std::size_t> columns;
    std::unordered_map<std::string, Traits> traits;  ///< by configuration; only a cache
    std::optional<Forest> forest;
    std::size_t width = 0;  ///< of the forest's inputs
  };

  const Traits& traits_of(Learner& learner, const Config& config) const;
  void describe(Learner& learner, const Config& config, std::size_t shape, std::span<float> inputs) const;
  void learn(Learner& learner, const std::vector<std::pair<std::size_t, std::size_t>>& cells);

  const SearchState& state_;
  Random& random_;
  std::map<std::string, Learner> learners_;  ///< by family
  std::size_t attempts_learnt_ = 0;
};

}  // namespace gemmsmith
