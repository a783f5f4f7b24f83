// CLBlast: stock, or with the parameters of a configuration of the `clblast` family. It gets a temporary buffer that
// was allocated beforehand, which is its fastest way.

#include <CL/cl_half.h>
#include <clblast.h>

#include <map>
#include <unordered_map>

#include "runtime/program_cache.hpp"
#include "worker/backend.hpp"

namespace gemmsmith {
namespace {

using Parameters = std::unordered_map<std::string, std::size_t>;
/// By the name of CLBlast's kernel.
using Settings = std::map<std::string, Parameters>;

void check(clblast::StatusCode status, const char* call) {
  using enum clblast::StatusCode;
  const auto code = static_cast<cl_int>(status);
  if (status == kOpenCLBuildProgramFailure) throw BuildFailure("CLBlast could not build its kernels");
  if (status == kNoHalfPrecision || status == kInvalidLocalMemUsage || status == kInvalidLocalThreadsTotal ||
      status == kInvalidLocalThreadsDim) {
    throw Unsupported("CLBlast refuses this device or these parameters (status {})", code);
  }
  if (status != kSuccess) throw cl::Error(code, call);
}

/// CLBlast's parameters are process-wide and an override cannot be withdrawn, so the stock ones are remembered.
class Overrides {
 public:
  Overrides(cl_device_id device, clblast::Precision precision) : device_(device), precision_(precision) {
    for (const char* kernel : {"GemmRoutine", "Xgemm", "XgemmDirect"}) {
      check(clblast::RetrieveParameters(device, kernel, precision, stock_[kernel]), "clblast::RetrieveParameters");
    }
    current_ = stock_;
  }

  static Overrides& of(cl_device_id device, clblast::Precision precision) {
    static std::map<std::pair<cl_device_id, clblast::Precision>, Overrides> all;
    return all.try_emplace({device, precision}, device, precision).first->second;
  }

  /// A configuration forces one of the two kernels and sets its parameters, which keep CLBlast's names.
  [[nodiscard]] Settings settings_for(const Kernel& kernel) const {
    Settings settings = stock_;
    if (kernel.config().parameters.empty()) return settings;
    const Scope& values = kernel.scope();
    const bool direct = values.contains("direct") && values.at("direct") != 0;
    // The direct kernel runs if m * n * k is below the cube of this; a much larger value would overflow.
    settings["GemmRoutine"]["XGEMM_MIN_INDIRECT_SIZE"] = direct ? 100000 : 0;
    for (auto& [name, value] : settings[direct ? "XgemmDirect" : "Xgemm"]) {
      if (values.contains(name)) value = static_cast<std::size_t>(values.at(name));
    }
    return settings;
  }

  void apply(const Settings& settings) {
    if (settings == current_) return;
    for (const auto& [kernel, parameters] : settings) {
      check(clblast::OverrideParameters(device_, kernel, precision_, parameters), "clblast::OverrideParameters");
    }
    current_ = settings;
  }

 private:
  cl_device_id device_;
  clblast::Precision precision_;
  Settings stock_, current_;
};

template <typename Scalar>
class ClblastGemm : public PreparedGemm {
 public:
  ClblastGemm(const Kernel& kernel, const Problem& problem, cl::CommandQueue given_queue)
      : PreparedGemm(std::move(given_queue)),
        overrides_(Overrides::of(queue().template getInfo<CL_QUEUE_DEVICE>()(), kPrecision)),
        settings_(overrides_.settings_for(kernel)),
        m_(static_cast<std::size_t>(problem.m)),
        n_(static_cast<std::size_t>(problem.n)),
        k_(static_cast<std::size_t>(problem.k)),
        batches_(static_cast<std::size_t>(problem.b)),
        lda_(problem.trans_a ? m_ : k_),
        ldb_(problem.trans_b ? k_ : n_),
        trans_a_(problem.trans_a ? clblast::Transpose::kYes : clblast::Transpose::kNo),
        trans_b_(problem.trans_b ? clblast::Transpose::kYes : clblast::Transpose::kNo) {
    overrides_.apply(settings_);
    if (batches_ > 1) return;  // the batched routine takes no temporary buffer
    std::size_t bytes = 0;
    check(clblast::GemmTempBufferSize<Scalar>(kRowMajor, trans_a_, trans_b_, m_, n_, k_, 0, lda_, 0, ldb_, 0, n_,
                                              &queue()(), bytes),
          "clblast::GemmTempBufferSize");
    if (bytes > 0) temporary_ = cl::Buffer(queue().template getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, bytes);
  }

  void bind(const runtime::Operands& operands) override {
    operands_ = operands;
    copies_ = {cl::Buffer(operands.b, true)};
  }

  void copy_rhs(std::size_t copies, ColdCache& cache) override {
    std::ranges::copy(cache.copies_of(copies_.front(), copies).subspan(1), std::back_inserter(copies_));
  }

  void activate() override { overrides_.apply(settings_); }

  void enqueue(std::size_t copy, cl_event* done) override {
    const runtime::Operands& o = operands_;
    cl_mem b = copies_[copy]();
    if (batches_ > 1) {
      check(clblast::GemmStridedBatched(kRowMajor, trans_a_, trans_b_, m_, n_, k_, scalar(o.alpha), o.a, 0, lda_,
                                        m_ * k_, b, 0, ldb_, k_ * n_, scalar(o.beta), o.c, 0, n_, m_ * n_, batches_,
                                        &queue()(), done),
            "clblast::GemmStridedBatched");
    } else {
      check(clblast::Gemm(kRowMajor, trans_a_, trans_b_, m_, n_, k_, scalar(o.alpha), o.a, 0, lda_, b, 0, ldb_,
                          scalar(o.beta), o.c, 0, n_, &queue()(), done, temporary_()),
            "clblast::Gemm");
    }
  }

 private:
  static constexpr bool kIsHalf = std::is_same_v<Scalar, cl_half>;
  static constexpr auto kPrecision = kIsHalf ? clblast::Precision::kHalf : clblast::Precision::kSingle;
  static constexpr auto kRowMajor = clblast::Layout::kRowMajor;

  static Scalar scalar(float value) {
    if constexpr (kIsHalf) {
      return cl_half_from_float(value, CL_HALF_RTE);
    } else {
      return value;
    }
  }

  Overrides& overrides_;
  Settings settings_;
  std::size_t m_, n_, k_, batches_, lda_, ldb_;
  clblast::Transpose trans_a_, trans_b_;
  cl::Buffer temporary_;
  runtime::Operands operands_;
  std::vector<cl::Buffer> copies_;  ///< of B
};

std::string clblast_version(const cl::Device& /*device*/) { return GEMMSMITH_CLBLAST_VERSION; }

std::unique_ptr<PreparedGemm> prepare_clblast(const Kernel& kernel, const Problem& problem,
                                              const cl::CommandQueue& queue) {
  if (problem.dtype == DataType::f32) return std::make_unique<ClblastGemm<float>>(kernel, problem, queue);
  if (problem.dtype == DataType::f16_acc16) return std::make_unique<ClblastGemm<cl_half>>(kernel, problem, queue);
  throw Unsupported("CLBlast has no {}", name_of(problem.dtype));
}

const bool kHasClblast = register_backend("clblast", {clblast_version, prepare_clblast});

}  // namespace
}  // namespace gemmsmith
