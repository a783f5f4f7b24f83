#include "tuner/session/open_measurer.hpp"

#include "tuner/measure/external_program.hpp"
#include "tuner/measure/live_device.hpp"
#include "tuner/search/exhaustive.hpp"
#include "tuner/session/family_selection.hpp"
#include "tuner/transport/device_choice.hpp"

namespace gemmsmith {

std::unique_ptr<Measurer> open_measurer(const TuningOptions& options, const Catalog& catalog,
                                        const Heartbeat& heartbeat, Progress& progress) {
  if (options.replay) return std::make_unique<Replay>(*options.replay, catalog, progress);
  const auto warn = [&](const std::string& note) { progress.note("warning: " + note); };
  const bool were_named = !options.families.empty();
  const std::set<DataType> dtypes = options.shapes.empty() ? options.dtypes : dtypes_of(options.shapes);
  if (!options.program.command.empty()) {
    std::vector<Family> families = external_families(catalog, options.families);
    std::ranges::for_each(keep_to(options.allowed, families), warn);
    std::ranges::for_each(check_families(families, were_named, options.program.device(), dtypes), warn);
    return std::make_unique<ExternalProgram>(options.program, std::move(families), options.timeout, heartbeat,
                                             progress);
  }
  for (const auto& [name, family] : catalog.all()) {
    if (family.is_external && !were_named) {
      warn(fmt::format("{} is external, and is tuned only with --measure-command", name));
    }
  }

  auto access =
      std::make_unique<DeviceAccess>(DeviceOptions{options.worker, options.device, options.timeout}, heartbeat);
  const Inventory& inventory = access->inventory();
  access->families() = choose_families(catalog, options.families, inventory.backends, options.times_baseline);
  std::ranges::for_each(keep_to(options.allowed, access->families()), warn);
  const auto advice = hidden_nvidia_advice(inventory.devices);
  if (advice && options.worker == local_worker()) warn(*advice);
  for (const Family& family : access->families()) {  // before any wait for the device
    const auto runs = [&](DataType dtype) {
      return !family_unsupported_reason(family, inventory.devices[access->index()], dtype);
    };
    if (options.is_exhaustive && family.is_tunable() && std::ranges::any_of(dtypes, runs)) require_enumerable(family);
  }
  access->claim(progress, options.reconnect);

  auto device = std::make_unique<LiveDevice>(std::move(access), options.jobs, heartbeat, progress);
  std::ranges::for_each(check_families(device->families(), were_named, device->device(), dtypes), warn);
  return device;
}

}  // namespace gemmsmith
