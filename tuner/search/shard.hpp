// One of several tunings that share out a workload, each on a device of the same kind.
#pragma once

#include <string_view>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

/// It is the shapes that are shared out, so that all times that are compared with each other come from one device.
struct Shard {
  std::size_t index = 0;  ///< below `count`
  std::size_t count = 1;

  /// From "I/N". Shards may be numbered from 0 or from 1, so N/N is 0/N.
  static Shard parse(std::string_view text);

  /// Each shard gets shapes of every size, whatever order they come in.
  [[nodiscard]] std::vector<Shape> share_of(std::vector<Shape> shapes) const;
};

}  // namespace gemmsmith
