// Turns the options of a tuning into what measures for it.
#pragma once

#include <memory>

#include "tuner/measure/measurer.hpp"
#include "tuner/session/tuning.hpp"

namespace gemmsmith {

/// A device is claimed first, which may wait for another tuning. `heartbeat` runs during every wait.
std::unique_ptr<Measurer> open_measurer(const TuningOptions& options, const Catalog& catalog,
                                        const Heartbeat& heartbeat, Progress& progress);

}  // namespace gemmsmith
