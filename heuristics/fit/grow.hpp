// Grows a decision tree that minimises the weighted loss. It never counts wrong labels: which of two near-ties won is
// noise.
#pragma once

#include <vector>

#include "heuristics/fit/evidence_pruning.hpp"
#include "heuristics/model/model.hpp"

namespace gemmsmith {

struct GrownTree {
  std::vector<Node> nodes;           ///< leaves have a `choice`, and no `fallback` yet
  std::vector<std::size_t> leaf_of;  ///< by sample: an index into `nodes`
};

/// The best tree found with at most `max_leaves`, where a leaf must save `leaf_penalty` in weighted loss.
GrownTree grow_tree(const Samples& samples, const Splitter& splitter, const EvidencePruner& pruner,
                    std::size_t max_leaves, double leaf_penalty);

}  // namespace gemmsmith
