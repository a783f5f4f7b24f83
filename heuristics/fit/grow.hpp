// Grows a decision tree that minimises the weighted loss. It never counts wrong labels: which of two near-ties won is
// noise.
#pragma once

#include <vector>

#include "heuristics/fit/evidence_pruning.hpp"
#include "heuristics/selector/model.hpp"

namespace gemmsmith {

struct GrownTree {
  Node root;                         ///< its leaves have no fallbacks yet
  std::vector<std::size_t> leaf_of;  ///< by sample: the place of its leaf, in the order that a reader meets them
};

/// The best tree found with at most `max_leaves`, where a leaf must save `leaf_penalty` in weighted loss. Without
/// a `pruner`, made-up samples count as evidence.
GrownTree grow_tree(const Samples& samples, const Splitter& splitter, const EvidencePruner* pruner,
                    std::size_t max_leaves, double leaf_penalty);

}  // namespace gemmsmith
