#include "tuner/bench/precompile.hpp"

#include "heuristics/selector/dispatch.hpp"
#include "kernels/edges.hpp"
#include "kernels/layer_plan.hpp"

namespace gemmsmith {
namespace {

/// A small problem for each different set of programs.
class Builds {
 public:
  Builds(const Model& model, const Catalog& catalog, const Device& device)
      : catalog_(catalog), device_(device), dispatcher_(model, model.tuned_name(device), device) {}

  void add(const Shape& shape) {
    for (const std::string& caveat : dispatcher_.caveats(shape.problem)) caveats.insert(caveat);
    const KernelSource source{
        [&](const Problem& problem) { return std::string_view(dispatcher_.require(problem).choice->config.text); },
        [&](std::string_view text) { return kernel(text, shape.problem.dtype); }};
    if (shape.lengths && can_be_layer(range_of(shape))) {
      for (const std::size_t max_packings : {std::size_t{1}, SIZE_MAX}) {
        for (const auto& variant : plan_layer(range_of(shape), {}, source, max_packings).variants) {
          add(variant.config, variant.plan);
        }
      }
      return;
    }
    for (const Shape& each : with_ranges_sampled({shape})) {
      const Kernel chosen = source.bind(source.choose(each.problem));
      add(chosen.config(), make_plan(chosen, each.problem));
    }
  }

  std::map<std::string, std::pair<Config, Problem>> problems;
  std::set<std::string> caveats;

 private:
  [[nodiscard]] Kernel kernel(std::string_view text, DataType dtype) const {
    const Config config = parse_config(text);
    const Family& family = catalog_.at(config.family);
    if (!family.library.empty()) {
      throw InputError("the model chooses '{}', which is for {} to run; fit it with --family", text, family.library);
    }
    return {family, config, device_, dtype};
  }

  void add(const Config& config, const LaunchPlan& plan) {
    std::string key = checks_key(kernel(config.text, plan.problem.dtype), plan.problem);
    for (const Launch& launch : plan.launches) key += launch.key();
    Problem& kept = problems.try_emplace(key, config, plan.problem).first->second.second;
    if (plan.problem.flops() < kept.flops()) kept = plan.problem;
  }

  const Catalog& catalog_;
  const Device& device_;
  Dispatcher dispatcher_;
};

}  // namespace

Precompiled precompile(const Model& model, const std::vector<Shape>& shapes, const DeviceOptions& options,
                       const Catalog& catalog, Progress& progress) {
  DeviceAccess access(options);
  for (const auto& [name, family] : catalog.all()) {
    if (family.library.empty()) access.families().push_back(family);
  }
  access.claim(progress);
  WorkerClient& worker = access.worker();
  const Device device = worker.device();
  Builds builds(model, catalog, device);
  for (const Shape& shape : shapes) builds.add(shape);
  for (const std::string& caveat : builds.caveats) progress.note("warning: " + caveat);

  Precompiled all;
  for (double done = 0; const auto& [key, build] : builds.problems) {
    const auto& [config, problem] = build;
    progress.show({done++ / static_cast<double>(builds.problems.size()), {}, "building " + config.family});
    // Running comes first, since some drivers add to a binary at its first launch.
    if (const Outcome outcome = worker.measure({config}, problem, {.rounds = 0}).front();
        outcome.status != Status::ok) {
      throw Failure("{} on {}: {}: {:.4000}", config.text, problem.text(), name_of(outcome.status), outcome.detail);
    }
    Precompiled some = worker.binaries(config, problem);
    all.driver = some.driver;
    all.kernels = builtin_kernels_digest();
    for (auto& [name, binary] : some.binaries) all.binaries[name] = std::move(binary);
    all.checked.merge(some.checked);
  }
  return all;
}

}  // namespace gemmsmith
