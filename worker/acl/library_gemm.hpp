// A GEMM as an application of the library writes it: CLGEMM or CLGEMMLowpMatrixMultiplyCore, with a CLTranspose before
// it for an operand that is stored the other way round; or CLMatMul, which reads such an operand itself.
#pragma once

#include <arm_compute/runtime/CL/CLTensor.h>
#include <arm_compute/runtime/CL/functions/CLTranspose.h>

#include "worker/acl/plugin.hpp"

namespace gemmsmith::acl {

/// Gives the library's exceptions the types of plugin.hpp. Those of the compiler pass.
void with_plugin_errors(const std::function<void()>& action);

class LibraryGemm : public Gemm {
 public:
  /// The scheduler must have the request's queue, target and heuristics.
  explicit LibraryGemm(const GemmRequest& request);

  [[nodiscard]] const std::vector<BuiltKernel>& kernels() const override { return kernels_; }
  void bind(cl_mem a, cl_mem b, cl_mem c, cl_mem bias) override;
  void run(cl_event* done) override;

 private:
  /// A or B.
  struct Input {
    arm_compute::CLTensor stored, upright;
    std::optional<arm_compute::CLTranspose> transpose;

    arm_compute::CLTensor& for_gemm() { return transpose ? upright : stored; }
  };

  void configure(const GemmRequest& request);

  Copier copier_;
  bool is_constant_;
  Input a_, b_;
  arm_compute::CLTensor c_, bias_;
  std::unique_ptr<arm_compute::IFunction> function_;
  std::vector<BuiltKernel> kernels_;
};

}  // namespace gemmsmith::acl
