// What the search asks to have measured.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

struct Trial {
  std::size_t shape;
  std::vector<std::size_t> configs;  ///< several are timed side by side
  /// If set, nothing is timed: the configuration is verified at the edges of this variant of the shape.
  std::optional<Problem> variant = {};
  bool runs_if_it_spills = false;  ///< even where all that spill have lost; see spills.hpp
};

using Trials = std::vector<Trial>;

}  // namespace gemmsmith
