// The one way in which a command reaches a device: it finds it, may claim it, and starts workers on it.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "tuner/transport/compile_pool.hpp"

namespace gemmsmith {

struct DeviceOptions {
  Command worker;
  std::string device = {};  ///< as for `choose_device`
  Seconds timeout{60};      ///< for one build or one measurement
};

class DeviceAccess {
 public:
  /// If the options name no device and the usual one is not `preferred`, it takes the first that is. `heartbeat` runs
  /// during every wait.
  explicit DeviceAccess(const DeviceOptions& options, Heartbeat heartbeat = {},
                        const std::function<bool(const Device&)>& preferred = {});

  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] std::size_t index() const { return setup_.device_index; }
  /// Those that its workers get. Set them before the first request.
  std::vector<Family>& families() { return setup_.families; }

  /// Waits until no other tuning or benchmark has the device, and keeps it from then on.
  void claim(Progress& progress, Seconds reconnect = kUsualReconnect);
  [[nodiscard]] bool is_cut_off() const { return claim_ && claim_->is_lost(); }

  /// The one that runs kernels.
  WorkerClient& worker() { return worker_; }
  /// Workers that compile: `jobs` of them, or with 0 as many as suit the cores, but no more than `most`.
  std::unique_ptr<CompilePool> compilers(std::size_t jobs = 0, std::size_t most = SIZE_MAX);

 private:
  Heartbeat heartbeat_;
  Inventory inventory_;
  WorkerSetup setup_;
  std::optional<DeviceClaim> claim_;
  WorkerClient worker_;
};

}  // namespace gemmsmith
