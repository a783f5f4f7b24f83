#include "worker/prepared_gemm.hpp"

namespace gemmsmith {
namespace {

class RuntimeGemm : public PreparedGemm {
 public:
  RuntimeGemm(const runtime::Context& context, const cl::CommandQueue& queue, const std::string& config,
              const Problem& problem, WeightStorage storage)
      : PreparedGemm(queue),
        plan_(context, queue(), config, problem, {}, storage),
        is_constant_(problem.rhs_constant) {}

  [[nodiscard]] std::optional<std::int32_t> private_bytes() const override {
    return static_cast<std::int32_t>(std::min<std::size_t>(plan_.private_bytes(), INT32_MAX));
  }

  void bind(const runtime::Operands& operands) override {
    given_ = operands;
    buffers_ = {cl::Buffer(operands.b, true)};
    weights_.resize(1);
    if (plan_.accepts(weights_.front())) {
      pack_rhs();
    } else if (is_constant_) {
      weights_.front() = plan_.pack(operands);
    }
  }

  [[nodiscard]] bool packs_rhs() const override { return weights_.front().is_packed(); }
  void pack_rhs() override { plan_.repack(given_, weights_.front()); }

  void copy_rhs(std::size_t copies, ColdCache& cache) override {
    if (!packs_rhs()) {
      std::ranges::copy(cache.copies_of(buffers_.front(), copies).subspan(1), std::back_inserter(buffers_));
    }
    for (runtime::Operands operands = given_; is_constant_ && weights_.size() < copies;) {
      if (!packs_rhs()) operands.b = buffers_[weights_.size()]();
      weights_.push_back(plan_.pack(operands));
    }
  }

  void enqueue(std::size_t copy, cl_event* done) override {
    runtime::Operands call = given_;
    call.b = is_constant_ ? nullptr : buffers_[copy]();
    call.weights = is_constant_ ? &weights_[copy] : nullptr;
    plan_.enqueue(call, {}, done);
  }

 private:
  runtime::Plan plan_;
  bool is_constant_;
  runtime::Operands given_;
  std::vector<cl::Buffer> buffers_;        ///< by copy of B, unless it is packed
  std::vector<runtime::Weights> weights_;  ///< likewise, if B is constant
};

}  // namespace

void PreparedGemm::run(const runtime::Operands& operands) {
  bind(operands);
  activate();
  enqueue(0, nullptr);
  copy_result();
  deactivate();
}

std::unique_ptr<PreparedGemm> prepare_with_runtime(const runtime::Context& context, const cl::CommandQueue& queue,
                                                   const std::string& config, const Problem& problem,
                                                   WeightStorage storage) {
  return std::make_unique<RuntimeGemm>(context, queue, config, problem, storage);
}

}  // namespace gemmsmith
