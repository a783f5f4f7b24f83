// Runs one GEMM with random layouts and scalars on a device, and compares every element with a plain triple loop.
#pragma once

#include <optional>
#include <random>

#include "runtime/executor.hpp"

namespace gemmsmith::testing {

struct OpenDevice {
  explicit OpenDevice(const cl::Device& device);

  /// The first device of that type.
  static std::optional<OpenDevice> find(cl_device_type type);

  Device description;
  cl::Context context;
  cl::CommandQueue queue;
  std::shared_ptr<ProgramCache> programs;
};

/// From the definitions, with the bounds of a clamp.
double activation_of(Activation activation, double x, double low, double high);

/// What differs from the reference, with what it takes to repeat the case; empty if nothing does. Buffers end with
/// their matrices, gaps in A and B hold NaN, and the gaps in C must stay as they were.
std::string run_gemm_case(OpenDevice& device, const Kernel& kernel, const Problem& problem, std::mt19937_64& random);

}  // namespace gemmsmith::testing
