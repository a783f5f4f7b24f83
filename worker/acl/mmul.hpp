// The library's kernel for Mali's matrix unit, with block sizes of our choice. Its public GEMM offers no way to name
// them, so this runs the two kernels that it would.
#pragma once

#include <arm_compute/runtime/CL/CLScheduler.h>
#include <arm_compute/runtime/CL/CLTensor.h>
#include <arm_compute/runtime/IFunction.h>
#include <src/gpu/cl/kernels/ClGemmMatrixMultiplyReshapedOnlyRhsMMULKernel.h>
#include <src/gpu/cl/kernels/ClGemmReshapeRhsMatrixKernel.h>

#include "worker/acl/plugin.hpp"

namespace gemmsmith::acl {

class MmulFunction : public arm_compute::IFunction {
 public:
  MmulFunction(arm_compute::CLTensor& a, arm_compute::CLTensor& b, arm_compute::CLTensor& c, const Problem& problem,
               const MmulBlocks& blocks)
      : a_(a), b_(b), c_(c), is_constant_(problem.rhs_constant) {
    constexpr unsigned kH0 = 4;  // like K0 and the layout, the only one that the kernel takes
    const arm_compute::GEMMLHSMatrixInfo lhs(blocks.m0, 1, 1, false, false);
    const arm_compute::GEMMRHSMatrixInfo rhs(blocks.n0, 1, kH0, false, true, blocks.export_to_image);
    arm_compute::GEMMKernelInfo sizes;
    sizes.m = static_cast<unsigned>(problem.m);
    sizes.n = static_cast<unsigned>(problem.n);
    sizes.k = static_cast<unsigned>(problem.k);
    const arm_compute::CLCompileContext& context = arm_compute::CLKernelLibrary::get().get_compile_context();
    pack_.configure(context, b.info(), packed_.info(), rhs);
    const arm_compute::Status status =
        decltype(multiply_)::validate(a.info(), packed_.info(), nullptr, c.info(), 1, 0, lhs, rhs, sizes);
    if (!status) throw Refused(status.error_description());
    multiply_.configure(context, a.info(), packed_.info(), nullptr, c.info(), 1, 0, lhs, rhs, sizes);
  }

  void prepare() override {
    packed_.allocator()->allocate();
    if (is_constant_) pack();
  }

  void run() override {
    if (!is_constant_) pack();
    arm_compute::ITensorPack tensors{
        {arm_compute::ACL_SRC_0, &a_}, {arm_compute::ACL_SRC_1, &packed_}, {arm_compute::ACL_DST, &c_}};
    arm_compute::CLScheduler::get().enqueue_op(multiply_, tensors, true);
  }

 private:
  void pack() {
    arm_compute::ITensorPack tensors{{arm_compute::ACL_SRC, &b_}, {arm_compute::ACL_DST, &packed_}};
    arm_compute::CLScheduler::get().enqueue_op(pack_, tensors, false);
  }

  arm_compute::CLTensor &a_, &b_, &c_;
  bool is_constant_;
  arm_compute::CLTensor packed_;
  arm_compute::opencl::kernels::ClGemmReshapeRhsMatrixKernel pack_;
  arm_compute::opencl::kernels::ClGemmMatrixMultiplyReshapedOnlyRhsMMULKernel multiply_;
};

}  // namespace gemmsmith::acl
