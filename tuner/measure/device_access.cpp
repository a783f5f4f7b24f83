#include "tuner/measure/device_access.hpp"

#include <algorithm>

#include "tuner/transport/device_choice.hpp"

namespace gemmsmith {

DeviceAccess::DeviceAccess(const DeviceOptions& options, Heartbeat heartbeat,
                           const std::function<bool(const Device&)>& preferred)
    : heartbeat_(std::move(heartbeat)),
      inventory_(take_inventory(options.worker, heartbeat_)),
      setup_{options.worker, choose_device(inventory_.devices, options.device), {}, options.timeout},
      worker_(setup_, heartbeat_) {
  const std::vector<Device>& devices = inventory_.devices;
  if (!preferred || !options.device.empty() || preferred(devices[index()])) return;
  const auto first = std::ranges::find_if(devices, preferred);
  if (first != devices.end()) setup_.device_index = to_size(first - devices.begin());
}

void DeviceAccess::claim(Progress& progress, Seconds reconnect) {
  setup_.claim = &claim_.emplace(setup_.command, index(), reconnect, heartbeat_, progress);
}

std::unique_ptr<CompilePool> DeviceAccess::compilers(std::size_t jobs, std::size_t most) {
  const std::size_t wanted = jobs > 0 ? jobs : default_jobs(worker_.device(), inventory_.cores);
  return std::make_unique<CompilePool>(setup_, std::min(wanted, most));
}

}  // namespace gemmsmith
