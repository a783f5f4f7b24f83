// Every configuration that the rules allow, on every shape. The hints, which only guess at what is slow, do not count.
#pragma once

#include "tuner/search/search.hpp"

namespace gemmsmith {

/// Throws an InputError if it has too many configurations for a sweep of them all.
void require_enumerable(const Family& family);

class ExhaustiveSweep {
 public:
  /// On the shapes of the workload. Throws an InputError if a family has too many combinations to go through.
  ExhaustiveSweep(SearchState& state, std::size_t width);

  /// That are legal on some shape.
  [[nodiscard]] std::size_t config_count() const { return configs_.size(); }
  [[nodiscard]] std::size_t cell_count() const { return cells_; }
  /// Those that no earlier run has settled.
  [[nodiscard]] std::size_t open_count() const { return open_; }

  Batch next();

 private:
  SearchState& state_;
  std::vector<std::size_t> shapes_;
  std::size_t width_;
  std::vector<Config> configs_;
  std::size_t cells_ = 0, open_ = 0;
  std::size_t done_ = 0;  ///< of the configurations
};

}  // namespace gemmsmith
