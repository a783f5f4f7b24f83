// For each line "m n k b trans_a trans_b", prints what Arm Compute Library looks up in the generated tables of
// CLMatMul. It needs the library's headers, so only acl_test.py builds it.

#include <arm_compute/core/KernelDescriptors.h>
#include <arm_compute/function_info/MatMulInfo.h>

#include <iostream>

// It is in matmul.h, which the compiler is given.
namespace arm_compute::cl_matmul {
// NOLINTNEXTLINE(readability-identifier-naming): as the library names it
MatMulKernelInfo configure_G710_f32(unsigned m, unsigned n, unsigned k, unsigned b, bool rhs_lock_padding,
                                    const MatMulInfo& info);
}  // namespace arm_compute::cl_matmul

int main() {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
  unsigned b = 0;
  for (bool trans_a = false, trans_b = false; std::cin >> m >> n >> k >> b >> trans_a >> trans_b;) {
    const auto found = arm_compute::cl_matmul::configure_G710_f32(
        m, n, k, b, false, arm_compute::MatMulInfo().adj_lhs(trans_a).adj_rhs(trans_b));
    std::cout << "acl_matmul m0=" << found.m0 << " n0=" << found.n0 << " k0=" << found.k0
              << " export_to_image=" << found.export_rhs_to_cl_image << '\n';
  }
}
