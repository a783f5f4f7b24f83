#include "tuner/session/open_measurer.hpp"

#include "tuner/measure/live_device.hpp"
#include "tuner/session/family_selection.hpp"
#include "tuner/transport/device_choice.hpp"

namespace gemmsmith {

std::unique_ptr<Measurer> open_measurer(const TuningOptions& options, const Catalog& catalog,
                                        const Heartbeat& heartbeat, Progress& progress) {
  if (options.replay) return std::make_unique<Replay>(*options.replay, progress);
  const auto warn = [&](const std::string& note) { progress.note("warning: " + note); };

  auto access =
      std::make_unique<DeviceAccess>(DeviceOptions{options.worker, options.device, options.timeout}, heartbeat);
  const Inventory& inventory = access->inventory();
  access->families() = choose_families(catalog, options.families, inventory.backends, options.times_baseline);
  std::ranges::for_each(keep_to(options.allowed, access->families()), warn);
  const auto advice = hidden_nvidia_advice(inventory.devices);
  if (advice && options.worker == local_worker()) warn(*advice);
  access->claim(progress, options.reconnect);

  auto device = std::make_unique<LiveDevice>(std::move(access), options.jobs, heartbeat, progress);
  const std::set<DataType> dtypes = dtypes_of(options.shapes);
  std::ranges::for_each(check_families(device->families(), !options.families.empty(), device->device(), dtypes), warn);
  return device;
}

}  // namespace gemmsmith
