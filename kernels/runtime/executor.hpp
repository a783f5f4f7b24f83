// Builds a plan's kernels and temporaries once, and launches them many times.
#pragma once

#include <vector>

#include "kernels/runtime/opencl.hpp"
#include "kernels/runtime/program_cache.hpp"
#include "kernels/spec/plan.hpp"

namespace gemmsmith {

/// The buffers and scalars of a call.
struct Operands {  // NOLINT(bugprone-exception-escape): opencl.hpp declares its moves noexcept, yet they can throw
  cl::Buffer a, b, c;
  float alpha = 1;
  float beta = 0;  ///< with 0, C is never read

  // For the quantized types only.
  cl::Buffer bias = {};            ///< an int32 for each column; optional
  cl::Buffer requantization = {};  ///< (multiplier, shift) as int32 pairs; without it, C holds the int32 sums
  cl_int a_zero = 0, b_zero = 0, c_zero = 0;
};

/// Launches rely on the order of an in-order queue.
class Executor {
 public:
  /// Throws BuildFailure, or Unsupported if a compiled kernel needs more than the device has.
  Executor(Plan plan, ProgramCache& programs);

  /// Throws Unsupported if the operands ask for something that the kernels are never told, such as alpha.
  void bind(const Operands& operands);

  [[nodiscard]] bool packs_rhs() const;
  /// Runs the stages that depend on B alone. With a constant B, call it once before `enqueue`.
  void pack_rhs(const cl::CommandQueue& queue) const;
  /// One GEMM. It packs B too, unless B is constant.
  void enqueue(const cl::CommandQueue& queue) const;

 private:
  struct Step {
    cl::Kernel kernel;
    cl::NDRange global, local;
    bool reusable;
  };

  static Step make_step(const Launch& launch, ProgramCache& programs);
  void require_taken(Operand operand, bool is_used, std::string_view name) const;

  Plan plan_;
  std::vector<cl::Memory> temporaries_;
  std::vector<Step> steps_;
  Operands operands_;  ///< kernel arguments do not keep their buffers alive
};

}  // namespace gemmsmith
