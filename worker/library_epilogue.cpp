#include "worker/library_epilogue.hpp"

#include "runtime/executor.hpp"

namespace gemmsmith {
namespace {

class GemmWithEpilogue : public PreparedGemm {
 public:
  GemmWithEpilogue(std::unique_ptr<PreparedGemm> bare, LaunchPlan plan, ProgramCache& programs,
                   const cl::CommandQueue& given_queue)
      : PreparedGemm(given_queue), bare_(std::move(bare)), epilogue_(std::move(plan), programs, given_queue) {}

  [[nodiscard]] std::string own_choice() const override { return bare_->own_choice(); }

  void bind(const runtime::Operands& operands) override {
    bare_->bind(
        {.a = operands.a, .b = operands.b, .c = operands.c, .a_zero = operands.a_zero, .b_zero = operands.b_zero});
    operands_ = operands;
    operands_.a_zero = operands_.b_zero = 0;
  }

  void copy_rhs(std::size_t copies, ColdCache& cache) override { bare_->copy_rhs(copies, cache); }
  void activate() override { bare_->activate(); }
  void deactivate() override { bare_->deactivate(); }

  void enqueue(std::size_t copy, cl_event* done) override {
    bare_->enqueue(copy, nullptr);
    epilogue_.enqueue(operands_, nullptr, {}, done);
  }

 private:
  std::unique_ptr<PreparedGemm> bare_;
  Executor epilogue_;
  runtime::Operands operands_;
};

}  // namespace

std::unique_ptr<PreparedGemm> with_epilogue(std::unique_ptr<PreparedGemm> bare, LaunchPlan plan, ProgramCache& programs,
                                            const cl::CommandQueue& queue) {
  if (bare->runs_on_host() || bare->own_timeline() != nullptr) {
    throw Unsupported("this library does not run on the OpenCL queue, so it is compared without an epilogue only");
  }
  plan.problem.rhs_constant = false;  // the epilogue has no use for packed weights
  return std::make_unique<GemmWithEpilogue>(std::move(bare), std::move(plan), programs, queue);
}

}  // namespace gemmsmith
