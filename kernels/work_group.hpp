// Chooses a work-group size that a device and a compiled kernel accept.
#pragma once

#include <cstdint>

#include "core/device.hpp"

namespace gemmsmith {

/// A size for a kernel that recommends none: powers of two that follow the grid, 64 items at most.
Extent compute_work_group(const Extent& grid);

/// Halves each axis until it is within its own limit, and then the largest axis (the first on a tie) until the
/// product is within `max_total`.
Extent shrink_work_group(Extent size, const Extent& max_sizes, std::int64_t max_total);

}  // namespace gemmsmith
