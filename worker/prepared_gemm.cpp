#include "worker/prepared_gemm.hpp"

namespace gemmsmith {
namespace {

class RuntimeGemm : public PreparedGemm {
 public:
  RuntimeGemm(const runtime::Context& context, const cl::CommandQueue& queue, const std::string& config,
              const Problem& problem)
      : PreparedGemm(queue), plan_(context, queue(), config, problem), is_constant_(problem.rhs_constant) {}

  void bind(const runtime::Operands& operands) override {
    given_ = call_ = operands;
    if (!is_constant_) return;
    if (plan_.accepts(weights_)) {
      pack_rhs();
    } else {
      weights_ = plan_.pack(operands);
    }
    call_.b = nullptr;
    call_.weights = &weights_;
  }

  [[nodiscard]] bool packs_rhs() const override { return weights_.is_packed(); }
  void pack_rhs() override { plan_.repack(given_, weights_); }
  void enqueue() override { plan_.enqueue(call_); }

 private:
  runtime::Plan plan_;
  bool is_constant_;
  runtime::Weights weights_;
  runtime::Operands given_, call_;
};

}  // namespace

std::unique_ptr<PreparedGemm> prepare_with_runtime(const runtime::Context& context, const cl::CommandQueue& queue,
                                                   const std::string& config, const Problem& problem) {
  return std::make_unique<RuntimeGemm>(context, queue, config, problem);
}

}  // namespace gemmsmith
