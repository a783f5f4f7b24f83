// The coordinator's end of worker/protocol.hpp. A worker that crashes or hangs becomes an outcome, and is replaced.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/progress.hpp"
#include "tuner/transport/device_claim.hpp"

namespace gemmsmith {

struct WorkerSetup {
  Command command;
  std::size_t device_index;
  std::vector<Family> families;
  Seconds timeout;               ///< for one build or one measurement
  DeviceClaim* claim = nullptr;  ///< with it, a request that a lost connection cut short is made again
};

class WorkerClient {
 public:
  /// `setup` must outlive it. The worker starts with the first request, which throws a Failure if it cannot.
  WorkerClient(const WorkerSetup& setup, Heartbeat heartbeat) : setup_(setup), heartbeat_(std::move(heartbeat)) {}

  /// For times that will be held against those of other tunings. It applies to workers that have yet to start.
  void ask_for_quickest_context() { wants_quickest_context_ = true; }

  /// As the worker found it once open, which includes what only a trial build can tell.
  const Device& device();
  [[nodiscard]] bool is_open() const { return process_ != nullptr; }

  /// Throws a Failure if the library cannot run on the device.
  std::string backend_version(const std::string& name);
  /// Runs a kernel that is known to be good. Says what is wrong if the device can no longer do even that.
  std::optional<std::string> device_fault();
  /// Why its timestamps cannot be used, if that is so.
  std::optional<std::string> clock_fault();
  /// `wanted`, but with the host's clock, after a warning, if the device's cannot be used.
  TimingMethod usable_method(TimingMethod wanted, Progress& progress);
  Outcome compile(const Config& config, const Problem& problem);
  /// Throws a Failure if they cannot be built.
  Precompiled binaries(const Config& config, const Problem& problem);
  /// Puts the problem's data on the device, unless it is there. Any failure is `unsupported`.
  Outcome load(const Problem& problem);
  /// One outcome for each configuration.
  std::vector<Outcome> measure(const std::vector<Config>& configs, const Problem& problem, const Sampling& sampling);
  /// Verifies the configuration on each problem that it supports, and times nothing. The outcome is the first failure;
  /// or else `ok`, unless it supports none of them.
  Outcome verify(const Config& config, const std::vector<Problem>& problems);

 private:
  void start(bool bypass_cache = false);
  Heartbeat until_cut();
  bool was_cut();
  std::vector<Outcome> try_once(const Request& request, Seconds timeout);
  std::vector<Outcome> outcomes_of(const Request& request, Seconds timeout);
  std::vector<Outcome> with_retry(const Request& request);
  void retire_if_grown(const Request& request);
  [[nodiscard]] Seconds timeout_for(const std::vector<Config>& configs) const;

  const WorkerSetup& setup_;
  Heartbeat heartbeat_;
  std::unique_ptr<Process> process_;
  std::optional<Device> device_;
  std::set<Problem> loaded_;      ///< the last problem, and those too small for a second loading to matter
  std::size_t cuts_before_ = 0;   ///< this worker
  bool has_run_kernels_ = false;  ///< of this worker
  std::set<std::string> built_;   ///< by this worker
  bool has_cleared_cache_ = false;
  bool wants_quickest_context_ = false;
  std::set<std::string> retried_;  ///< configurations whose last failure was retried in a new worker
};

}  // namespace gemmsmith
