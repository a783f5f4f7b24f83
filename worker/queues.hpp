// The queue that a worker times on, in a context of its own.
//
// NVIDIA's driver gives each context, by chance and for life, one of two costs of a launch. On an H100 they are 0.12 us
// apart, which is 4% of a short GEMM. Tunings agree only if each makes sure of a context of the quick kind.
#pragma once

#include "runtime/opencl.hpp"

namespace gemmsmith {

/// On Intel's runtime, a queue does not keep its context alive.
struct QueueInContext {  // NOLINT(bugprone-exception-escape): opencl.hpp declares its moves noexcept
  cl::Context context;
  cl::CommandQueue queue;
};

/// It has profiling enabled.
QueueInContext new_queue(const cl::Device& device);

/// Tries several contexts, and keeps the one in which a launch costs least.
QueueInContext quickest_queue(const cl::Device& device);

}  // namespace gemmsmith
