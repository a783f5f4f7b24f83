// The check that a build gets before it serves a device and a driver on which no tuning verified it.
#pragma once

#include "kernels/kernel.hpp"
#include "runtime/program_cache.hpp"

namespace gemmsmith {

/// Runs the programs that `like` needs on small problems, on a queue of its own, and waits for them. Throws Unsupported
/// for a wrong result, and whatever building and launching throw.
void check_build(const Kernel& kernel, const Problem& like, ProgramCache& programs);

/// A digest of all that the outcome of that depends on.
std::string check_key(const Kernel& kernel, const Problem& like, const ProgramCache& programs);

}  // namespace gemmsmith
