// The kernel of the library's CLMatMul, with block sizes of our choice, which that function offers no way to name.
#pragma once

#include <arm_compute/runtime/CL/CLScheduler.h>
#include <arm_compute/runtime/CL/CLTensor.h>
#include <arm_compute/runtime/IFunction.h>
#include <src/gpu/cl/kernels/ClMatMulNativeKernel.h>

#include "worker/acl/plugin.hpp"

namespace gemmsmith::acl {

class MatMulFunction : public arm_compute::IFunction {
 public:
  MatMulFunction(arm_compute::CLTensor& a, arm_compute::CLTensor& b, arm_compute::CLTensor& c, const Problem& problem,
                 const MatMulBlocks& blocks)
      : tensors_{{arm_compute::ACL_SRC_0, &a}, {arm_compute::ACL_SRC_1, &b}, {arm_compute::ACL_DST, &c}} {
    const arm_compute::MatMulKernelInfo info(problem.trans_a, problem.trans_b, blocks.m0, blocks.n0, blocks.k0,
                                             blocks.export_to_image);
    const arm_compute::Status status = decltype(kernel_)::validate(a.info(), b.info(), nullptr, c.info(), info);
    if (!status) throw Refused(status.error_description());
    kernel_.set_target(arm_compute::CLScheduler::get().target());
    kernel_.configure(arm_compute::CLKernelLibrary::get().get_compile_context(), a.info(), b.info(), nullptr, c.info(),
                      info);
  }

  void run() override { arm_compute::CLScheduler::get().enqueue_op(kernel_, tensors_, true); }

 private:
  arm_compute::ITensorPack tensors_;
  arm_compute::opencl::kernels::ClMatMulNativeKernel kernel_;
};

}  // namespace gemmsmith::acl
