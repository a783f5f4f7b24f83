// Extremely randomised regression trees. A forest is too large to ship, but it is smooth where one tree would follow
// the noise, so it teaches the tree that is shipped, and tells the search what is worth measuring.
#pragma once

#include <span>
#include <vector>

#include "support/matrix.hpp"
#include "support/random.hpp"

namespace gemmsmith {

class Forest {
 public:
  /// Learns each row of `targets` from the same row of `inputs`. The last `doubtful` inputs divide only large sets of
  /// rows.
  Forest(const Matrix& inputs, const Matrix& targets, std::size_t trees, Random& random, std::size_t doubtful = 0);

  /// The mean over the trees, for each row of `inputs`.
  [[nodiscard]] Matrix predict(const Matrix& inputs) const;

 private:
  class TreeBuilder;
  struct ForestNode {
    std::uint32_t input = 0;
    float threshold = 0;
    std::uint32_t low = 0;   ///< 0 in a leaf
    std::uint32_t high = 0;  ///< in a leaf, its row in `leaves_`
  };

  std::vector<ForestNode> nodes_;
  std::vector<std::uint32_t> roots_;
  Matrix leaves_;
};

}  // namespace gemmsmith
