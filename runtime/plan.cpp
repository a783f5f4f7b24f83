#include "gemmsmith/runtime.hpp"

#include "runtime/context.hpp"
#include "runtime/errors.hpp"
#include "runtime/executor.hpp"

namespace gemmsmith::runtime {

struct Weights::State : PackedRhs {
  explicit State(PackedRhs rhs) : PackedRhs(std::move(rhs)) {}
};

bool Weights::is_packed() const { return state_ != nullptr && state_->plain() == nullptr; }

struct Plan::State : Executor {
  using Executor::Executor;
};

Plan::Plan(const Context& context, cl_command_queue queue, std::string_view config, const Problem& problem,
           const std::optional<Layout>& layout, WeightStorage storage)
    : state_(with_public_errors([&] {
        require_in_order(queue);
        return std::make_shared<State>(context.state_->plan(config, problem, layout, storage), context.state_->programs,
                                       cl::CommandQueue(queue, true));
      })) {}

Weights Plan::pack(const Operands& operands) const {
  Weights weights;
  weights.state_ = with_public_errors([&] {
    state_->operand_check().check_b(operands.b);
    return std::make_shared<Weights::State>(state_->allocate_rhs());
  });
  repack(operands, weights);
  return weights;
}

void Plan::repack(const Operands& operands, Weights& weights) const {
  with_public_errors([&] {
    if (weights.state_ == nullptr) throw InputError("the weights did not come from `pack`");
    state_->pack(operands, *weights.state_);
  });
}

bool Plan::accepts(const Weights& weights) const {
  return weights.state_ != nullptr && state_->accepts(*weights.state_);
}

std::size_t Plan::private_bytes() const {
  return with_public_errors([&] { return state_->private_bytes(); });
}

void Plan::enqueue(const Operands& operands, std::span<const cl_event> wait_for, cl_event* done) const {
  const PackedRhs* rhs = operands.weights != nullptr ? operands.weights->state_.get() : nullptr;
  with_public_errors([&] { state_->enqueue(operands, rhs, wait_for, done); });
}

}  // namespace gemmsmith::runtime
