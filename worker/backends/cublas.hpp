// cuBLAS as a contender, on the same GPU and in CUDA's memory. It sums in single precision, and never uses TF32.
#pragma once

#include <string>

#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

/// Throws Unsupported if it cannot run on this device.
std::string cublas_version(const cl::Device& device);

std::unique_ptr<PreparedGemm> make_cublas_contender(const Problem& problem, const cl::CommandQueue& queue);

}  // namespace gemmsmith
