// What a worker shares with the other processes on its machine: the cores, the memory, and the driver's compile cache.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemmsmith {

std::size_t usable_cores();

/// Whether this process could allocate so much more, and use it.
bool host_can_allocate(std::int64_t bytes);

// PoCL trusts its cache, and crashes on a damaged file. So it gets a folder inside ours, which we may clear.

/// Must come before the first call of OpenCL.
void place_driver_cache();
/// Likewise.
void bypass_driver_cache();
void clear_driver_cache();
/// Holds that cache to its limit.
void trim_driver_cache();

}  // namespace gemmsmith
