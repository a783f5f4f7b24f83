#include "tuner/bench/arena.hpp"

#include <fmt/ranges.h>
#include "tuner/bench/choices.hpp"

namespace gemmsmith {
namespace {

class DeviceArena : public Arena {
 public:
  DeviceArena(const Model& model, const DeviceOptions& options, const Catalog& catalog, Heartbeat heartbeat,
              Progress& progress)
      : model_(model),
        catalog_(catalog),
        progress_(progress),
        access_(device_for(model, options, catalog, std::move(heartbeat))) {
    access_->claim(progress);
  }

  const Device& device() override { return access_->worker().device(); }
  std::optional<TimingMethod> prepare(const std::vector<std::vector<Config>>& fields, const std::vector<Shape>& shapes,
                                      const TimingMethod& wanted) override {
    choices_of(model_, shapes, device(), catalog_, progress_);  // for its notes
    build_ahead(fields, shapes, *access_, catalog_);
    return method_ = access_->worker().usable_method(wanted, progress_);
  }
  Outcome load(const Problem& problem) override { return access_->worker().load(problem); }
  std::vector<Outcome> time(const std::vector<Config>& configs, const Problem& problem, int rounds) override {
    return access_->worker().measure(configs, problem, {.rounds = rounds, .method = method_});
  }

 private:
  const Model& model_;
  const Catalog& catalog_;
  Progress& progress_;
  std::unique_ptr<DeviceAccess> access_;
  TimingMethod method_;
};

class ProgramArena : public Arena {
 public:
  ProgramArena(Device device, const AuditOptions& options, Heartbeat heartbeat, Progress& progress)
      : device_(std::move(device)),
        client_(options.program.command, options.device.timeout, std::move(heartbeat), progress) {}

  const Device& device() override { return device_; }
  std::optional<TimingMethod> prepare(const std::vector<std::vector<Config>>& /*fields*/,
                                      const std::vector<Shape>& /*shapes*/, const TimingMethod& /*wanted*/) override {
    return std::nullopt;
  }
  Outcome load(const Problem& /*problem*/) override { return {}; }
  /// Each of its answers is of several calls already, so fewer rounds do.
  std::vector<Outcome> time(const std::vector<Config>& configs, const Problem& problem, int rounds) override {
    return client_.side_by_side(configs, problem, (rounds + 1) / 2);
  }

 private:
  Device device_;
  ProgramClient client_;
};

Device programs_device(const Model& model, const ProgramOptions& program) {
  const std::vector<std::string> names = model.device_names();
  if (program.device_name.empty() && names.size() > 1) {
    throw InputError("the model has several devices; give --device-name with one of:\n  {}", fmt::join(names, "\n  "));
  }
  for (const TunedTree& selector : model.selectors) {
    if (program.device_name.empty() || selector.device.name == program.device_name) {
      return program.device(selector.device);
    }
  }
  return program.device();
}

}  // namespace

std::unique_ptr<Arena> open_arena(const Model& model, const AuditOptions& options, const Catalog& catalog,
                                  Heartbeat heartbeat, Progress& progress) {
  if (options.program.command.empty()) {
    return std::make_unique<DeviceArena>(model, options.device, catalog, std::move(heartbeat), progress);
  }
  return std::make_unique<ProgramArena>(programs_device(model, options.program), options, std::move(heartbeat),
                                        progress);
}

}  // namespace gemmsmith
