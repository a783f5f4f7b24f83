// The coordinator's end of tuner/protocol.hpp. A worker that crashes or hangs becomes an outcome, and is replaced.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/spec/device.hpp"
#include "kernels/spec/family.hpp"
#include "kernels/spec/outcome.hpp"
#include "kernels/spec/problem.hpp"
#include "tuner/protocol.hpp"
#include "tuner/session/process.hpp"

namespace gemmsmith {

using Command = std::vector<std::string>;

/// The gemmsmith-worker beside this program.
Command local_worker();

struct Inventory {
  std::vector<Device> devices;
  std::string clblast_version;
};

Inventory take_inventory(const Command& worker);

struct WorkerSetup {
  Command command;
  std::size_t device_index;
  std::vector<Family> families;
  Seconds timeout;  ///< for one build or one measurement
};

class WorkerClient {
 public:
  /// `setup` must outlive it. The worker starts with the first request.
  WorkerClient(const WorkerSetup& setup, Heartbeat heartbeat) : setup_(setup), heartbeat_(std::move(heartbeat)) {}

  /// As the worker found it once open, which includes what only a trial build can tell.
  const Device& device();

  /// Throws an Error if the library cannot run on the device.
  std::string peer_version(const std::string& name);
  Outcome compile(const Config& config, const Problem& problem);
  /// Puts the problem's data on the device, unless it is there. Any failure is `unsupported`.
  Outcome load(const Problem& problem);
  /// One outcome for each configuration.
  std::vector<Outcome> measure(const std::vector<Config>& configs, const Problem& problem, const Sampling& sampling);

 private:
  void start();
  std::vector<Outcome> outcomes_of(const Json& request, std::size_t count, Seconds timeout, bool may_retry = true);
  [[nodiscard]] Seconds timeout_for(const Config& config) const;

  const WorkerSetup& setup_;
  Heartbeat heartbeat_;
  std::unique_ptr<Process> process_;
  Device device_;
  std::optional<Problem> loaded_;
};

}  // namespace gemmsmith
