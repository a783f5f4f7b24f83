// Which configurations can share one packed copy of a constant B.
#pragma once

#include <string>

#include "kernels/kernel.hpp"

namespace gemmsmith {

/// A digest of how the kernel packs a constant B; empty if it packs nothing. Kernels with the same one pack alike on
/// every problem. With the values of a problem and its layout in `known`, it holds for those values alone.
std::string packing_of(const Kernel& kernel, const Scope& known = {});

}  // namespace gemmsmith
