#include "tuner/worker/contender.hpp"

#include "tuner/worker/clblast.hpp"

namespace gemmsmith {
namespace {

class PlannedContender : public Contender {
 public:
  PlannedContender(Plan plan, ProgramCache& programs, cl::CommandQueue queue)
      : executor_(std::move(plan), programs), queue_(std::move(queue)) {}

  void bind(const Operands& operands) override { executor_.bind(operands); }
  [[nodiscard]] bool packs_rhs() const override { return executor_.packs_rhs(); }
  void pack_rhs() override { executor_.pack_rhs(queue_); }
  void enqueue() override { executor_.enqueue(queue_); }

 private:
  Executor executor_;
  cl::CommandQueue queue_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(const Kernel& kernel, const Problem& problem, ProgramCache& programs,
                                          const cl::CommandQueue& queue) {
  Plan plan = make_plan(kernel, problem);  // checks a library's rules too
  const std::string& library = kernel.family().library;
  if (library.empty()) return std::make_unique<PlannedContender>(std::move(plan), programs, queue);
  if (library == "clblast") return make_clblast_contender(kernel, problem, queue);
  throw Unsupported("this worker does not know the library '{}'", library);
}

}  // namespace gemmsmith
