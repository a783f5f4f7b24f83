// One problem's data on the device, with the means to tell whether a GEMM is right.
#pragma once

#include <functional>
#include <optional>

#include "core/device.hpp"
#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"
#include "runtime/verify/checks.hpp"

namespace gemmsmith {

class Fixture {
 public:
  /// Enqueues one whole GEMM, the packing of B included.
  using Gemm = std::function<void(const runtime::Operands&)>;
  /// Host memory for results. Fixtures may share it, since fresh pages for each result would cost more than checking
  /// it.
  using ResultMemory = std::array<Bytes, 2>;

  /// The device memory that a fixture takes. Throws Unsupported if one of its buffers is too large.
  static std::int64_t bytes_needed(const Problem& problem, const Device& device);

  /// The host memory that checking a result takes.
  static std::int64_t host_bytes_needed(const Problem& problem);

  /// `bare_gemm` runs the problem without its epilogue, and is checked before it is trusted. Without one, the host does
  /// that work.
  Fixture(const Problem& problem, cl::CommandQueue queue, ResultMemory& memory, const Gemm& bare_gemm = {});

  /// Runs the GEMM and checks all of its output. Its last run is on the data for timing. A requantized element may be
  /// off by `slack`.
  Fault verify(const Gemm& gemm, float slack = 0);
  /// The same with an alpha and a beta. It passes a problem that has an epilogue or no such scalars.
  Fault verify_scalars(const Gemm& gemm);

  /// False if some kernel wrote into its inputs.
  [[nodiscard]] bool inputs_are_intact() const;

 private:
  runtime::Operands upload(const Inputs& inputs);
  void prepare_epilogue_check(const Gemm& bare_gemm);
  [[nodiscard]] std::span<std::byte> result_memory(std::size_t which, std::size_t size) const;
  Fault check_requantization(const Gemm& gemm, std::span<const std::byte> sums, float slack);
  Fault check_precision(const Gemm& gemm, const PrecisionCheck& check);
  /// Runs into a poisoned C, reads the result, and checks the memory around it.
  Fault run_guarded(const Gemm& gemm, const runtime::Operands& operands, std::span<std::byte> result);

  Problem problem_;
  cl::CommandQueue queue_;
  ResultMemory* memory_;
  std::int64_t elements_;  ///< of C
  cl::Buffer guarded_c_;   ///< C, with a guard band on each side
  cl::Buffer c_;
  ProductCheck product_check_;
  std::optional<EpilogueCheck> epilogue_check_;
  std::optional<PrecisionCheck> precision_check_;  ///< for the floating-point types
  Bytes right_requantized_;                        ///< for the others, once some GEMM has given it
  std::vector<cl::Buffer> uploaded_;
  runtime::Operands exact_, timed_;
};

}  // namespace gemmsmith
