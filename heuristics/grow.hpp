// Grows a decision tree that minimises lost time. It never counts wrong labels: which of two near-ties won is noise.
#pragma once

#include <vector>

#include "heuristics/model.hpp"
#include "heuristics/sample.hpp"

namespace gemmsmith {

struct GrownTree {
  std::vector<Node> nodes;  ///< leaves have a `choice`, and no `fallback` yet
  double cost;              ///< the weighted loss, plus the price of the leaves
};

/// The best tree found with at most `max_leaves`, where a leaf must save `leaf_price` in weighted loss.
GrownTree grow_tree(const std::vector<Sample>& samples, std::size_t max_leaves, double leaf_price);

}  // namespace gemmsmith
