// What is stored about a measurement beyond its cell, its status and its time.
#pragma once

#include <cstdint>
#include <optional>

#include "core/outcome.hpp"

namespace gemmsmith {

struct MeasurementDetails {
  Outcome outcome = {};
  std::optional<std::int64_t> side_by_side = {};  ///< shared by the rows of a run that were timed so
  std::optional<double> slowdown = {};            ///< by which release 0.1 divided the time
};

}  // namespace gemmsmith
