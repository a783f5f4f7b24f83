// Tells a broken kernel from a broken device.
#pragma once

#include "runtime/opencl.hpp"
#include "runtime/verify/checks.hpp"

namespace gemmsmith {

/// Compiles and runs a kernel that cannot be at fault. Throws a cl::Error if the driver refuses.
Fault run_known_good_kernel(const cl::Context& context, const cl::CommandQueue& queue);

}  // namespace gemmsmith
