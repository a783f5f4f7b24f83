// NVIDIA's OpenCL compiler has no option for Hopper's own instructions, and ignores its limit on registers for a
// kernel with a fixed work-group. But its binaries are PTX, a text that can be changed and built again.
#pragma once

#include <string>

#include "kernels/launch_plan.hpp"

namespace gemmsmith {

inline bool needs_ptx_edit(const ProgramSpec& spec) { return !spec.ptx_target.empty() || spec.max_registers > 0; }

/// Sets the target, uncovers the lines behind "//TARGET ", and limits the registers. Throws BuildFailure if the PTX
/// has no place for one of these edits.
std::string edit_ptx(std::string ptx, const ProgramSpec& spec);

}  // namespace gemmsmith
