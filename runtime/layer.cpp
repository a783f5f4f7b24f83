#include <algorithm>
#include <deque>

#include "kernels/layer_plan.hpp"
#include "runtime/context.hpp"
#include "runtime/errors.hpp"
#include "runtime/executor.hpp"

namespace gemmsmith::runtime {
namespace {

/// Some drivers finish compiling a kernel only at its first launch, so this makes that launch on buffers of no meaning.
void warm_up(const LaunchPlan& plan, const PackedRhs* rhs, ProgramCache& programs, const cl::CommandQueue& queue) {
  const std::size_t elements = to_size(OperandCheck(plan).most_elements());
  // With operands far into a large buffer, the copies would cost more than a late first launch.
  if (elements > programs.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() / sizeof(float) / 4) return;
  const std::size_t bytes = elements * sizeof(float);
  const cl::Buffer input(programs.context(), CL_MEM_READ_WRITE, bytes);
  const cl::Buffer output(programs.context(), CL_MEM_READ_WRITE, bytes);
  const Problem& problem = plan.problem;
  Operands operands{.a = input(),
                    .b = rhs == nullptr ? input() : nullptr,
                    .c = output(),
                    .bias = problem.bias ? input() : nullptr,
                    .residual = problem.residual ? input() : nullptr};
  Executor executor(plan, programs, queue);
  executor.enqueue(operands, rhs);
  operands.alpha = 0;
  if (plan.without_product && plan.launches.back().stage->takes(Operand::alpha)) executor.enqueue(operands, rhs);
  queue.finish();
}

}  // namespace

struct Layer::State {
  /// The objects for one of the plan's variants.
  struct Variant {
    Variant(const LaunchPlan& planned, ProgramCache& programs, const cl::CommandQueue& queue)
        : executor(planned, programs, queue, Scratch::supplied) {}

    Executor executor;
    const PackedRhs* rhs = nullptr;
  };

  State(Context::State& shared, const cl::CommandQueue& queue, Selector chooser, const Range& lengths, cl_mem b,
        const LayerOptions& options)
      : context(shared.programs.context()), selector(std::move(chooser)), range(lengths), layout(options.layout) {
    if (!range.problem.rhs_constant && b != nullptr) {
      throw InputError("the problem is not rhs_constant, so each call takes b, and the layer none");
    }
    const KernelSource source{[&](const Problem& problem) { return selector.select(problem).config; },
                              [&](std::string_view text) { return shared.kernel(text, range.problem.dtype); }};
    plan = shared.layer_plan({selector.state_.get(), range, layout, options.max_packings},
                             [&] { return plan_layer(range, layout, source, options.max_packings); });
    for (const LayerPlan::Variant& planned : plan->variants) {
      Variant& variant = variants.emplace_back(planned.plan, shared.programs, queue);
      if (range.problem.rhs_constant) variant.rhs = &packed_for(variant.executor, b);
      scratch_bytes = std::max(scratch_bytes, variant.executor.temporaries().scratch_bytes());
      if (shared.is_first_use(planned.plan)) warm_up(planned.plan, variant.rhs, shared.programs, queue);
    }
    // The caller may now free the host memory behind `b`, or fill it anew from another queue.
    for (const PackedRhs& rhs : packed) rhs.ready.wait();
    warning = selector.warning(range.problem);
    if (const std::vector<std::int64_t>& displaced = plan->displaced; !displaced.empty()) {
      warning += fmt::format(
          "{}{} of the lengths from {} to {} do not get the selector's choice, which would need another packed copy of "
          "B; fit the model with --packings {}, or raise max_packings",
          warning.empty() ? "" : "\n", displaced.size(), displaced.front(), displaced.back(), options.max_packings);
    }
    has_scratch = scratch_bytes == 0;
    if (!has_scratch && options.allocates_scratch) use_scratch(cl::Buffer(context, CL_MEM_READ_WRITE, scratch_bytes));
  }

  const PackedRhs& packed_for(Executor& executor, cl_mem b) {
    const auto shared = std::ranges::find_if(packed, [&](const PackedRhs& rhs) { return executor.accepts(rhs); });
    if (shared != packed.end()) return *shared;
    executor.pack({.b = b}, packed.emplace_back(executor.allocate_rhs()));
    return packed.back();
  }

  void use_scratch(const cl::Buffer& buffer) {
    if (scratch_bytes == 0) return;
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < scratch_bytes) {
      throw InputError("the scratch buffer needs {} bytes", scratch_bytes);
    }
    if (buffer.getInfo<CL_MEM_CONTEXT>()() != context()) {
      throw InputError("the scratch buffer belongs to another context");
    }
    if ((buffer.getInfo<CL_MEM_FLAGS>() & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0) {
      throw InputError("the scratch buffer must be CL_MEM_READ_WRITE");
    }
    const std::lock_guard lock(mutex);
    for (Variant& variant : variants) variant.executor.temporaries().use_scratch(buffer);
    has_scratch = true;
  }

  [[nodiscard]] LayerPlan::Entry entry_for(std::int64_t length) const {
    if (length < 1 || length > range.longest()) {
      throw InputError("the length is {}, and the layer was made for 1 to {}", length, range.longest());
    }
    return plan->entries[to_size(length - 1)];
  }

  cl::Context context;
  Selector selector;  ///< kept alive, since the plan is cached by the address of its state
  Range range;
  std::optional<Layout> layout;
  std::shared_ptr<const LayerPlan> plan;
  std::deque<PackedRhs> packed;
  std::deque<Variant> variants;
  std::size_t scratch_bytes = 0;
  std::string warning;

  std::mutex mutex;  ///< for the next, and for the variants' executors
  bool has_scratch = false;
};

Layer::Layer(const Context& context, cl_command_queue queue, const Selector& selector, const Problem& longest, cl_mem b,
             const LayerOptions& options)
    : state_(with_public_errors([&] {
        const Range range{longest, options.varying};
        range.check();
        return std::make_shared<State>(*context.state_, cl::CommandQueue(queue, true), selector, range, b, options);
      })) {}

std::size_t Layer::scratch_bytes() const { return state_->scratch_bytes; }

void Layer::use_scratch(cl_mem buffer) const {
  with_public_errors([&] { state_->use_scratch(cl::Buffer(buffer, true)); });
}

std::size_t Layer::packings() const { return state_->packed.size(); }

bool Layer::reads_b_in_place() const {
  return std::ranges::any_of(state_->packed, [](const PackedRhs& rhs) { return rhs.in_place() != nullptr; });
}

const std::string& Layer::config(std::int64_t length) const {
  return with_public_errors(
      [&]() -> const std::string& { return state_->plan->variants[state_->entry_for(length).variant].config.text; });
}

const std::string& Layer::warning() const { return state_->warning; }

void Layer::enqueue(std::int64_t length, const Operands& operands, std::span<const cl_event> wait_for,
                    cl_event* done) const {
  with_public_errors([&] {
    const LayerPlan::Entry entry = state_->entry_for(length);
    State::Variant& variant = state_->variants[entry.variant];
    if (operands.weights != nullptr || (variant.rhs != nullptr && operands.b != nullptr)) {
      throw InputError("a call of a layer takes no weights, and takes b only if the problem is not rhs_constant");
    }
    const std::lock_guard lock(state_->mutex);
    if (!state_->has_scratch) throw InputError("the layer needs {} bytes from `use_scratch`", state_->scratch_bytes);
    const Problem problem = state_->range.at(length);
    variant.executor.resize(problem, layout_at(problem, state_->layout),
                            state_->plan->variants[entry.variant].resizer.numbers(),
                            std::span(state_->plan->values).subspan(entry.first_value));
    variant.executor.enqueue(operands, variant.rhs, wait_for, done);
  });
}

}  // namespace gemmsmith::runtime
