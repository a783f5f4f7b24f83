// Keeps two tunings on one machine from timing on the same device at once.
#pragma once

#include "runtime/opencl.hpp"

namespace gemmsmith {

/// False if another process has claimed the device. A claim lasts until this process ends, however that happens.
bool claim_device(const cl::Device& device);

}  // namespace gemmsmith
