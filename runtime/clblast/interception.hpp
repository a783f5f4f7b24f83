// Decides for each of CLBlast's GEMM calls whether our kernels run it, and keeps the record of those calls.
#pragma once

#include <optional>

#include "runtime/plan_cache.hpp"

namespace gemmsmith::runtime {

/// Takes row-major calls. Returns OpenCL's status, or nothing if CLBlast has to do the work or name the fault.
std::optional<cl_int> intercept(const cl_command_queue* queue, const Problem& problem,
                                std::span<const PlanCache::Call> calls, cl_event* done) noexcept;

}  // namespace gemmsmith::runtime
