#include "runtime/context.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/chooser.hpp"
#include "runtime/errors.hpp"
#include "support/files.hpp"

namespace gemmsmith::runtime {
namespace {

std::optional<Precompiled> precompiled_in(const Options& options) {
  constexpr std::size_t kLimitMib = 1024;
  const std::span<const std::byte> data = options.precompiled_data;
  if (!data.empty() && !options.precompiled.empty()) throw InputError("give precompiled or precompiled_data, not both");
  if (!data.empty()) {
    return located("precompiled_data", [&] {
      return parse_precompiled({reinterpret_cast<const char*>(data.data()), data.size()});
    });
  }
  if (options.precompiled.empty()) return std::nullopt;
  const std::string file = read_file(options.precompiled, kLimitMib);
  return located(options.precompiled.string(), [&] { return parse_precompiled(file); });
}

}  // namespace

std::filesystem::path default_cache_folder() {
  const std::filesystem::path cache = environment_variable("XDG_CACHE_HOME");
  const std::filesystem::path home = environment_variable("HOME");
  if (!cache.empty()) return cache / "gemmsmith";
  return home.empty() ? home : home / ".cache" / "gemmsmith";
}

Context::State::State(const cl::Context& context, const cl::Device& device, const Options& options)
    : programs(context, device, options.cache_folder),
      device_(describe(device)),
      probed_device_(device_),
      catalog_(options.family_folders.empty() ? Catalog::builtin() : Catalog(options.family_folders)) {
  for (const FamilyFiles& files : options.families) catalog_.add(files);
  std::optional<Precompiled> given = precompiled_in(options);
  if (!given) return;
  if (given->driver != programs.driver()) {
    warnings.add(fmt::format("the precompiled programs are stale, and are built again: they are for {}, and this is {}",
                             given->driver, programs.driver()));
  } else if (given->kernels != builtin_kernels_digest()) {
    warnings.add("the precompiled programs are from another gemmsmith, so those that are stale are built again");
  }
  programs.use(std::move(*given));  // the key of a stale one is never asked for
}

const Device& Context::State::device_for(DataType dtype) {
  if (!needs_half_arithmetic(dtype) || device_.half_arithmetic) return device_;
  std::call_once(half_probe_, [&] { probed_device_.half_arithmetic = compiles_half_arithmetic(programs.context()); });
  return probed_device_;
}

Kernel Context::State::kernel(std::string_view text, DataType dtype) {
  if (text.empty()) throw InputError("the configuration is empty, as in a header's choice whose match is none");
  const Config config = parse_config(text);
  if (!catalog_.all().contains(config.family)) {
    throw InputError("'{}': unknown family. Your own need Options::family_folders or Options::families", text);
  }
  const Family& family = catalog_.at(config.family);
  if (!family.library.empty()) throw Unsupported("'{}' is for {} to run", text, family.library);
  if (family.is_external) throw Unsupported("'{}' is external, so only its own program can run it", text);
  if (!std::ranges::is_permutation(family.configure(family.values_of(config)).parameters, config.parameters)) {
    throw InputError("'{}' repeats a parameter, or has one that does not apply to it", text);
  }
  return {family, config, device_for(dtype), dtype};
}

LaunchPlan Context::State::plan(std::string_view text, const Problem& problem, const std::optional<Layout>& layout,
                                WeightStorage storage) {
  check_problem(problem);
  return make_plan(kernel(text, problem.dtype), problem, layout, storage);
}

const Family* Context::State::family(const std::string& name) const {
  const auto found = catalog_.all().find(name);
  return found != catalog_.all().end() ? &found->second : nullptr;
}

std::shared_ptr<const LayerPlan> Context::State::layer_plan(const LayerKey& key,
                                                            const std::function<LayerPlan()>& make) {
  const std::lock_guard lock(mutex_);
  std::erase_if(layer_plans_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const LayerPlan> plan = layer_plans_[key].lock();
  if (plan == nullptr) layer_plans_[key] = plan = std::make_shared<const LayerPlan>(make());
  return plan;
}

void Context::State::launch_once(const std::string& key, const std::function<void()>& launch) {
  std::unique_lock lock(mutex_);
  if (launched_.contains(key)) return;
  lock.unlock();
  launch();
  lock.lock();
  launched_.insert(key);
}

Context::Context(cl_context context, cl_device_id device, const Options& options)
    : state_(with_public_errors(
          [&] { return std::make_shared<State>(cl::Context(context, true), cl::Device(device, true), options); })) {}

std::string Context::choose(const Selector& selector, const Problem& problem) const {
  return with_public_errors([&] {
    std::string config;
    Chooser(*this, selector).settle(problem, {}, {}, [&](const Kernel& kernel, const LaunchPlan& /*plan*/) {
      compile(config = kernel.config().text, problem);
    });
    return config;
  });
}

void Context::compile(std::string_view config, const Problem& problem) const {
  with_public_errors([&] {
    const LaunchPlan plan = state_->plan(config, problem, {}, WeightStorage::copied);
    for (std::size_t index = 0; index < plan.launch_count(); ++index) state_->programs.get(plan.launch(index).program);
  });
}

std::size_t Context::builds() const { return state_->programs.builds(); }

const std::string& Context::warning() const { return state_->warnings.text(); }

}  // namespace gemmsmith::runtime
