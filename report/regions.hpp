// Where two trees choose differently, on measured shapes or between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/table.hpp"

namespace gemmsmith {

/// The problems that end in one leaf of each tree, and get another choice.
struct ChangedRegion {
  std::string where;  ///< a condition on the problem
  Problem example;
  std::string before, after;  ///< the example's configurations; empty for none
  double share = 0;           ///< of all problems that were tried
  std::size_t pairs = 0;      ///< measured shapes in it on which both choices have a time
  /// New time over old, on those shapes, or else on the nearest that has both. It is infinite if the new choice has no
  /// time at all, and the old one has.
  std::optional<double> ratio = {};
};

/// It tries the table's shapes, many around them, and many of the trees' domains. The largest region comes first.
std::vector<ChangedRegion> changed_regions(const TunedTree& before, const TunedTree& after, const TimingTable& table);

}  // namespace gemmsmith
