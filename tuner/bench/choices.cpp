#include "tuner/bench/choices.hpp"

#include <algorithm>

#include "acl/mlgo_model.hpp"
#include "heuristics/selector/dispatch.hpp"

namespace gemmsmith {
namespace {

/// Says whether the driver or the kernels differ from those that were tuned.
std::set<std::string> changes_since(const Model& model, const Device& device, const Answer& answer,
                                    const Family& family) {
  std::set<std::string> notes;
  if (answer.selector == nullptr) return notes;
  if (const Device& tuned = answer.selector->device;
      !model.is_of_library() && tuned.name == device.name && tuned.driver != device.driver) {
    notes.insert(fmt::format("the model was tuned with driver {}, and this is {}", tuned.driver, device.driver));
  }
  const auto& families = answer.selector->verified.families;
  if (const auto tuned = families.find(family.name); tuned != families.end()) {
    const std::string& revision = tuned->second.revision;
    if (!revision.ends_with(family.revision) && !family.aliases.contains(revision)) {
      notes.insert(fmt::format("the kernels of {} have changed since the model was tuned", family.name));
    }
  }
  return notes;
}

/// Whether the device is one to prefer for this model, where the user named none.
bool is_tuned_for(const Model& model, const Device& device) {
  return model.serves_every_type || std::ranges::count(model.device_names(), model.tuned_name(device)) > 0;
}

}  // namespace

std::unique_ptr<DeviceAccess> device_for(const Model& model, const DeviceOptions& options, const Catalog& catalog,
                                         Heartbeat heartbeat) {
  auto access =
      std::make_unique<DeviceAccess>(options, std::move(heartbeat), std::bind_front(is_tuned_for, std::cref(model)));
  for (const auto& entry : catalog.all()) access->families().push_back(entry.second);
  return access;
}

void ShapeProgress::start(std::size_t shapes, std::optional<Seconds> time) { done_.emplace(time, shapes_ = shapes); }

void ShapeProgress::count_shape() {
  done_->count_measurement();
  ++timed_;
}

Heartbeat ShapeProgress::heartbeat() const {
  return [this] {
    if (!done_) return;
    progress_.show(
        {done_->share_spent(), done_->time_left(), fmt::format("{} shape {} of {}", verb_, timed_ + 1, shapes_)});
  };
}

std::vector<Config> choices_of(const Model& model, const std::vector<Shape>& shapes, const Device& device,
                               const Catalog& catalog, Progress& progress) {
  const std::string name = stand_in_name(model, device);
  const Dispatcher dispatcher(model, name, device);
  std::vector<Config> configs;
  std::set<std::string> notes;
  if (name != model.tuned_name(device)) {
    notes.insert(fmt::format("the .mlgo file has no trees for {}, so those for {} run on it", device.name, name));
  }
  for (const Shape& shape : shapes) {
    const Answer answer = dispatcher.require(shape.problem);
    configs.push_back(answer.choice->config);
    for (const std::string& caveat : dispatcher.caveats(shape.problem)) notes.insert(caveat);
    notes.merge(changes_since(model, device, answer, catalog.at(answer.choice->config.family)));
  }
  for (const std::string& note : notes) progress.note("warning: " + note);
  return configs;
}

void build_ahead(const std::vector<std::vector<Config>>& configs, const std::vector<Shape>& shapes,
                 DeviceAccess& access, const Catalog& catalog) {
  const Device& device = access.worker().device();
  const std::unique_ptr<CompilePool> pool = access.compilers(0, shapes.size());
  std::vector<std::shared_future<Outcome>> builds;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    for (const Config& config : configs[i]) {
      const Family& family = catalog.at(config.family);
      if (family.role == Role::peer) continue;
      const Problem& problem = shapes[i].problem;
      builds.push_back(pool->submit(Kernel(family, config, device, problem.dtype), problem));
    }
  }
  for (const auto& build : builds) build.wait();
}

}  // namespace gemmsmith
