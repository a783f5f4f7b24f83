#include "gemmsmith/runtime.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "kernels/catalog.hpp"
#include "runtime/errors.hpp"
#include "runtime/executor.hpp"

namespace gemmsmith::runtime {

std::filesystem::path default_cache_folder() {
  using std::filesystem::path;
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0') {
    return path(cache) / "gemmsmith";
  }
  const char* home = std::getenv("HOME");
  return home != nullptr ? path(home) / ".cache" / "gemmsmith" : path();
}

struct Context::State {
  State(const cl::Context& context, const cl::Device& device, const Options& options)
      : description(describe(device)),
        catalog(options.family_folders),
        programs(context, device, options.cache_folder) {
    for (const FamilyFiles& files : options.families) catalog.add(files);
  }

  LaunchPlan plan(std::string_view text, const Problem& problem, const std::optional<Layout>& layout) {
    check_problem(problem);
    if (text.empty()) throw InputError("the configuration is empty, as in a header's choice whose match is none");
    const Config config = parse_config(text);
    if (!catalog.all().contains(config.family)) {
      throw InputError("'{}': unknown family. Your own need Options::family_folders or Options::families", text);
    }
    const Family& family = catalog.at(config.family);
    if (!family.library.empty()) throw Unsupported("'{}' is for {} to run", text, family.library);
    if (!std::ranges::is_permutation(family.configure(family.values_of(config)).parameters, config.parameters)) {
      throw InputError("'{}' repeats a parameter, or has one that does not apply to it", text);
    }
    Device device = description;
    if (needs_half_arithmetic(problem.dtype) && !device.half_arithmetic) {
      std::call_once(half_probe, [&] { compiles_half = compiles_half_arithmetic(programs.context()); });
      device.half_arithmetic = compiles_half;
    }
    return make_plan(Kernel(family, config, device, problem.dtype), problem, layout);
  }

  Device description;
  Catalog catalog;
  ProgramCache programs;
  std::once_flag half_probe;
  bool compiles_half = false;
};

Context::Context(cl_context context, cl_device_id device, const Options& options)
    : state_(with_public_errors(
          [&] { return std::make_shared<State>(cl::Context(context, true), cl::Device(device, true), options); })) {}

void Context::compile(std::string_view config, const Problem& problem) const {
  with_public_errors([&] {
    const LaunchPlan plan = state_->plan(config, problem, {});
    for (const Launch& launch : plan.launches) state_->programs.get(launch.program);
    if (plan.without_product) state_->programs.get(plan.without_product->program);
  });
}

struct Weights::State : PackedRhs {
  explicit State(PackedRhs rhs) : PackedRhs(std::move(rhs)) {}
};

bool Weights::is_packed() const { return state_ != nullptr && state_->in_place() == nullptr; }

struct Plan::State : Executor {
  using Executor::Executor;
};

Plan::Plan(const Context& context, cl_command_queue queue, std::string_view config, const Problem& problem,
           const std::optional<Layout>& layout)
    : state_(with_public_errors([&] {
        return std::make_shared<State>(context.state_->plan(config, problem, layout), context.state_->programs,
                                       cl::CommandQueue(queue, true));
      })) {}

Weights Plan::pack(const Operands& operands) const {
  Weights weights;
  weights.state_ = with_public_errors([&] { return std::make_shared<Weights::State>(state_->allocate_rhs()); });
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
