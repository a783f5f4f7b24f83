// Gives another library the epilogue that an application would have to launch after it.
#pragma once

#include "kernels/launch_plan.hpp"
#include "runtime/program_cache.hpp"
#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

/// `bare` multiplies on the queue, and `plan` is that of its family for the problem with the epilogue.
std::unique_ptr<PreparedGemm> with_epilogue(std::unique_ptr<PreparedGemm> bare, LaunchPlan plan, ProgramCache& programs,
                                            const cl::CommandQueue& queue);

}  // namespace gemmsmith
