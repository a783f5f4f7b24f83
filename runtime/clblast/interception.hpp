// Decides for each of CLBlast's GEMM calls whether our kernels run it, and keeps the record of those calls.
#pragma once

#include <functional>

#include "runtime/plan_cache.hpp"

namespace gemmsmith::runtime {

/// Takes row-major calls, and returns OpenCL's status. Where we do not run them, `by_clblast` does the work or names
/// the fault, and gives the status.
cl_int intercept(const cl_command_queue* queue, const Problem& problem, std::span<const PlanCache::Call> calls,
                 cl_event* done, const std::function<cl_int()>& by_clblast) noexcept;

/// Releases all plans, programs, queues and contexts.
void forget_contexts() noexcept;

}  // namespace gemmsmith::runtime
