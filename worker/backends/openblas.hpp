// OpenBLAS as a contender, on the host's cores and in the host's memory.
#pragma once

#include <string>

#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

/// With its threads and the kernel that it picked, which is a slow one for a CPU that it does not know.
std::string openblas_version();

std::unique_ptr<PreparedGemm> make_openblas_contender(const Problem& problem, const cl::CommandQueue& queue);

}  // namespace gemmsmith
