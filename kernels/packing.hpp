// Which configurations can share one packed copy of a constant B.
#pragma once

#include <string>

#include "kernels/launch_plan.hpp"

namespace gemmsmith {

/// A digest of all that decides the content of the packed B, apart from B's values.
std::string packing_of(const LaunchPlan& plan);

/// Kernels with the same text here pack alike on every problem. It is empty for those that pack nothing.
std::string packing_of(const Kernel& kernel);

}  // namespace gemmsmith
