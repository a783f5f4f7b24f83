#include <algorithm>
#include <deque>

#include "kernels/layer_plan.hpp"
#include "runtime/chooser.hpp"
#include "runtime/errors.hpp"
#include "runtime/executor.hpp"
#include "runtime/warm_up.hpp"

namespace gemmsmith::runtime {

struct Layer::State {
  /// The objects for one of the plan's variants.
  struct Variant {
    Variant(const LaunchPlan& planned, ProgramCache& programs, const cl::CommandQueue& queue)
        : executor(planned, programs, queue, Scratch::supplied) {}

    Executor executor;
    const PackedRhs* rhs = nullptr;
  };

  State(Context owner, cl::CommandQueue own_queue, Selector own_selector, const Range& lengths, cl_mem b,
        const LayerOptions& given)
      : context(std::move(owner)),
        queue(std::move(own_queue)),
        selector(std::move(own_selector)),
        range(lengths),
        options(given) {
    if (!range.problem.rhs_constant && b != nullptr) {
      throw InputError("the problem is not rhs_constant, so each call takes b, and the layer none");
    }
    require_in_order(queue());
    check_queue(queue, shared().programs);
    Chooser chooser(context, selector);
    while (!prepare(chooser, b)) continue;
    // The caller may now free the host memory behind `b`, or fill it anew from another queue.
    for (const PackedRhs& rhs : packed) rhs.ready.wait();
    warning = warning_with(chooser.report());
    for (const Variant& variant : variants) scratch_bytes = std::max(scratch_bytes, variant.executor.scratch_bytes());
    has_scratch = scratch_bytes == 0;
    if (!has_scratch && options.allocates_scratch) use_scratch(new_scratch());
  }

  [[nodiscard]] Context::State& shared() const { return *context.state_; }

  /// Returns false if a choice failed, which the chooser then passes over.
  bool prepare(Chooser& chooser, cl_mem b) {
    variants.clear();
    packed.clear();
    const DataType dtype = range.problem.dtype;
    const KernelSource source{
        [&](const Problem& problem) { return std::string_view(chooser.choice_for(problem).text); },
        [&](std::string_view text) { return chooser.bind(text, dtype); }, options.storage};
    try {
      plan = shared().layer_plan(
          {selector.state_.get(), range, options.layout, options.max_packings, options.storage, chooser.passed_over()},
          [&] { return plan_layer(range, options.layout, source, options.max_packings); });
    } catch (const UnfitChoice& unfit) {
      chooser.pass_over(unfit.config, dtype, {Error::Kind::unsupported, unfit.what()});
      return false;
    }
    if (range.problem.rhs_constant) OperandCheck(plan->variants.front().plan).check_b(b);
    return std::ranges::all_of(plan->variants, [&](const LayerPlan::Variant& planned) {
      const Kernel kernel = source.bind(planned.config.text);
      return chooser.try_out(kernel, range.at(planned.longest), [&] { add_variant(kernel, planned, b); });
    });
  }

  void add_variant(const Kernel& kernel, const LayerPlan::Variant& planned, cl_mem b) {
    Variant& variant = variants.emplace_back(planned.plan, shared().programs, queue);
    if (range.problem.rhs_constant) variant.rhs = &packed_for(variant.executor, b);
    // On dense matrices, since the caller's may lie far into large buffers.
    for (const Problem& problem : {planned.plan.problem, range.at(planned.longest)}) {
      Layout dense = Layout::dense(problem);
      if (problem.rhs_constant) dense.b = planned.plan.layout.b;
      LaunchPlan trial = make_plan(kernel, problem, dense, options.storage);
      // A stage may run for one layout and not for the other.
      for (Launch& launch : trial.launches) {
        const auto alike = std::ranges::find(planned.plan.launches, launch.stage, &Launch::stage);
        if (alike != planned.plan.launches.end()) launch.work_group = alike->work_group;
      }
      if (trial.without_product) trial.without_product->work_group = planned.plan.without_product->work_group;
      warm_up(trial, variant.rhs, shared().programs, queue, std::bind_front(&Context::State::launch_once, &shared()));
    }
  }

  const PackedRhs& packed_for(Executor& executor, cl_mem b) {
    const auto alike = std::ranges::find_if(packed, [&](const PackedRhs& rhs) { return executor.accepts(rhs); });
    if (alike != packed.end()) return *alike;
    executor.pack({.b = b}, packed.emplace_back(executor.allocate_rhs()));
    return packed.back();
  }

  [[nodiscard]] std::string warning_with(std::vector<std::string> lines) const {
    lines.insert(lines.begin(), selector.warning(range.problem));
    if (const std::vector<std::int64_t>& displaced = plan->displaced; !displaced.empty()) {
      lines.push_back(fmt::format(
          "{} of the lengths from {} to {} do not get the selector's choice, which would need another packed copy of "
          "B; fit the model with --packings {}, or raise max_packings",
          displaced.size(), displaced.front(), displaced.back(), options.max_packings));
    }
    std::erase(lines, "");
    return fmt::to_string(fmt::join(lines, "\n"));
  }

  [[nodiscard]] cl::Buffer new_scratch() const {
    return {shared().programs.context(), CL_MEM_READ_WRITE, scratch_bytes};
  }

  void use_scratch(cl::Buffer buffer) {
    if (scratch_bytes == 0) return;
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < scratch_bytes) {
      throw InputError("the scratch buffer needs {} bytes", scratch_bytes);
    }
    if (buffer.getInfo<CL_MEM_CONTEXT>()() != shared().programs.context()()) {
      throw InputError("the scratch buffer belongs to another context");
    }
    if ((buffer.getInfo<CL_MEM_FLAGS>() & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0) {
      throw InputError("the scratch buffer must be CL_MEM_READ_WRITE");
    }
    // Kernels take their temporaries to be aligned as the driver's own buffers are.
    const cl::Device& device = shared().programs.device();
    const std::size_t alignment = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
    if (host_address_of(buffer()) % alignment != 0 && describe(device).shares_host_memory) {
      shared().warnings.add(fmt::format(
          "a scratch buffer in host memory is not aligned to {} bytes, so its layers allocate their own", alignment));
      buffer = new_scratch();
    }
    const std::lock_guard lock(mutex);
    for (Variant& variant : variants) variant.executor.use_scratch(buffer);
    has_scratch = true;
  }

  [[nodiscard]] LayerPlan::Entry entry_for(std::int64_t length) const {
    if (length < 1 || length > range.longest()) {
      throw InputError("the length is {}, and the layer was made for 1 to {}", length, range.longest());
    }
    return plan->entries[to_size(length - 1)];
  }

  Context context;
  cl::CommandQueue queue;
  Selector selector;  ///< kept alive, since the plan is cached by the address of its state
  Range range;
  LayerOptions options;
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
        return std::make_shared<State>(context, cl::CommandQueue(queue, true), selector, range, b, options);
      })) {}

std::size_t Layer::scratch_bytes() const { return state_->scratch_bytes; }

void Layer::use_scratch(cl_mem buffer) const {
  with_public_errors([&] { state_->use_scratch(cl::Buffer(buffer, true)); });
}

std::size_t Layer::packings() const { return state_->packed.size(); }

bool Layer::reads_b_in_place() const { return std::ranges::any_of(state_->packed, &PackedRhs::is_borrowed); }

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
    variant.executor.resize(problem, layout_at(problem, state_->options.layout),
                            state_->plan->variants[entry.variant].resizer.numbers(),
                            std::span(state_->plan->values).subspan(entry.first_value));
    variant.executor.enqueue(operands, variant.rhs, wait_for, done);
  });
}

}  // namespace gemmsmith::runtime
