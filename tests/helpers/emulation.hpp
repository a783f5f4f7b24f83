// Stand-ins for Arm's and NVIDIA's instructions, so that the kernels that use them run on any device.
#pragma once

#include "kernels/launch_plan.hpp"

namespace gemmsmith::testing {

/// The family with `arm_matrix_multiply` done through local memory.
Family with_emulated_matrix_unit(const Family& family);

/// The family as a device with `arm_dot_acc` compiles it.
Family with_emulated_dot_product(const Family& family);

/// Oclgrind's compiler joins two shifts into an instruction that its interpreter lacks.
Family without_funnel_shifts(const Family& family);

/// The family as NVIDIA compiles it, less the inline PTX. It is planned for a device with an `nvidia_sm`.
Family with_emulated_nvidia(const Family& family);

/// A plan's helpers are no part of the family, so `with_emulated_nvidia` leaves their inline PTX in place.
void build_helpers_portably(LaunchPlan& plan);

}  // namespace gemmsmith::testing
