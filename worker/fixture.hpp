// One problem's data on the device, with the means to tell whether a GEMM is right.
#pragma once

#include <functional>
#include <optional>

#include "core/device.hpp"
#include "worker/checks.hpp"
#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

class Fixture {
 public:
  /// Makes some GEMM for a problem without an epilogue. Its result is checked before it is trusted.
  using BareGemm = std::function<std::unique_ptr<PreparedGemm>(const Problem& bare)>;

  /// The device memory that a fixture takes. Throws Unsupported if one of its buffers is too large.
  static std::int64_t bytes_needed(const Problem& problem, const Device& device);

  /// The host memory that checking a result takes.
  static std::int64_t host_bytes_needed(const Problem& problem);

  Fixture(const Problem& problem, cl::CommandQueue queue, const BareGemm& bare_gemm);

  /// Runs the GEMM and checks all of its output. It is left bound to the data for timing, with B packed.
  Fault verify(PreparedGemm& gemm);

  /// False if some kernel wrote into its inputs.
  [[nodiscard]] bool inputs_are_intact() const;

 private:
  runtime::Operands upload(const Inputs& inputs);
  void prepare_epilogue_check(const BareGemm& bare_gemm);
  Fault check_requantization(PreparedGemm& gemm, std::span<const std::byte> sums);
  Fault check_precision(PreparedGemm& gemm, const PrecisionCheck& check);
  /// Runs into a poisoned C, reads the result, and checks the memory around it.
  Fault run_guarded(PreparedGemm& gemm, const runtime::Operands& operands, std::span<std::byte> result);

  Problem problem_;
  cl::CommandQueue queue_;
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
