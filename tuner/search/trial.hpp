// What the search asks to have measured.
#pragma once

#include <cstddef>
#include <vector>

namespace gemmsmith {

struct Trial {
  std::size_t shape;
  std::vector<std::size_t> configs;  ///< several are finalists, to be timed carefully and interleaved
};

using Trials = std::vector<Trial>;

/// A time within this factor of a shape's best may yet turn out to be the best.
inline constexpr double kClose = 1.15;

}  // namespace gemmsmith
