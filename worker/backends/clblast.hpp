// CLBlast as a contender: stock, or with the parameters of a configuration of the `clblast` family.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/kernel.hpp"
#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

/// The version that this worker was built against, or nothing.
std::string_view clblast_version();

/// A configuration without parameters is stock CLBlast. It gets a preallocated temporary buffer, its best footing.
std::unique_ptr<PreparedGemm> make_clblast_contender(const Kernel& kernel, const Problem& problem,
                                                     const cl::CommandQueue& queue);

}  // namespace gemmsmith
