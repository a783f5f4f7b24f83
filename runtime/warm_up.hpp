// Some drivers finish compiling a kernel only at its first launch. A layer makes those launches ahead of its calls.
#pragma once

#include <functional>

#include "runtime/executor.hpp"

namespace gemmsmith {

/// Calls `launch` unless that has been done under `key`.
using LaunchOnce = std::function<void(const std::string& key, const std::function<void()>& launch)>;

/// Runs each of the plan's launches on buffers of no meaning, and waits for them. `rhs` is null unless B is constant.
void warm_up(const LaunchPlan& plan, const PackedRhs* rhs, ProgramCache& programs, const cl::CommandQueue& queue,
             const LaunchOnce& launch_once);

}  // namespace gemmsmith
