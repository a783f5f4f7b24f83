// No leaf without evidence. A tree is grown on made-up shapes too, which place its thresholds well, but would also give
// it leaves for the errors of the forest that labelled them. So each test has to pay on the measured shapes alone.
#pragma once

#include "heuristics/fit/growing_node.hpp"
#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

/// The scatter of the first `measured` samples' losses, if similar shapes agree no better than any two do. Too few
/// shapes cannot show that.
std::optional<double> mere_noise(const Samples& samples, std::size_t measured);

class EvidencePruner {
 public:
  /// The first `measured` samples are real. `noise` is that between repeated timings, or 0 if it is unknown. If similar
  /// shapes agree no better than any two do, the differences are noise as well.
  EvidencePruner(const Samples& shortlist, std::size_t measured, double noise);

  /// `samples` has the rows of the shortlist, and the tree's choices. `members` are those that reach the node.
  void prune(GrowingNode& node, Members members, const Samples& samples, const Splitter& splitter) const;

 private:
  struct Cost {
    double measured = 0;  ///< the loss on the measured samples, and what the leaves have to gain there
    double loss = 0;      ///< on all samples
  };

  [[nodiscard]] Cost cost_of(const GrowingNode& node, Members members, const Samples& samples,
                             const Splitter& splitter) const;

  std::size_t measured_;
  double noise_;
  double least_gain_;  ///< of any leaf
};

}  // namespace gemmsmith
