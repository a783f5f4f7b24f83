// What the search asks to have measured.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace gemmsmith {

struct Trial {
  std::size_t shape;
  std::vector<std::size_t> configs;           ///< several are finalists, to be timed carefully and interleaved
  std::optional<std::size_t> reference = {};  ///< is timed beside them, if the device drifts
  bool is_suspect = false;  ///< it may have killed an earlier run, so no other worker may touch it first
};

using Trials = std::vector<Trial>;

}  // namespace gemmsmith
