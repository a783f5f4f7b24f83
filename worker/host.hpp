// What a worker shares with the other processes on its machine: the cores, the devices, and the driver's compile cache.
#pragma once

#include "runtime/opencl.hpp"

namespace gemmsmith {

std::size_t usable_cores();

/// Whether this process could allocate so much more. A driver for the CPU may abort where it cannot.
bool host_can_allocate(std::int64_t bytes);

/// False if another process has claimed the device. A claim lasts until this process ends, however that happens.
bool claim_device(const cl::Device& device);

// PoCL trusts its cache, and crashes on a damaged file. So it gets a folder inside ours, which we may clear.

/// Must come before the first call of OpenCL.
void place_driver_cache();
/// Likewise.
void bypass_driver_cache();
void clear_driver_cache();

}  // namespace gemmsmith
