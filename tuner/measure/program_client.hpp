// Speaks to a user's measuring program: one JSON object a line goes in, and one comes back. It may crash, hang, chatter
// or make no sense, which costs one configuration.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config.hpp"
#include "core/device.hpp"
#include "core/outcome.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"

namespace gemmsmith {

struct ProgramOptions {
  std::string command = {};        ///< for a shell; empty if there is no such program
  std::string device_name = {};    ///< of what it measures on
  std::int64_t compute_units = 0;  ///< likewise; 0 if they were not given

  /// `usual` has the name and the compute units that were not given.
  [[nodiscard]] Device device(const Device& usual = {.name = "external"}) const;
};

class ProgramClient {
 public:
  /// `heartbeat` runs during every wait.
  ProgramClient(std::string command, Seconds timeout, Heartbeat heartbeat, Progress& progress);
  ~ProgramClient();
  ProgramClient(const ProgramClient&) = delete;
  ProgramClient& operator=(const ProgramClient&) = delete;

  /// A crash counts only if it happens in a new process too.
  Outcome time(const Config& config, const Problem& problem);
  /// Each once in every round, and every other round backwards, so that a change of speed meets them all alike.
  std::vector<Outcome> side_by_side(const std::vector<Config>& configs, const Problem& problem, int rounds);

 private:
  Outcome attempt(const Config& config, const Problem& problem);
  Outcome exchange(Json request);

  std::string command_;
  Seconds timeout_;
  Heartbeat heartbeat_;
  Progress& progress_;
  std::optional<Process> process_;
  std::optional<Seconds> start_up_;  ///< how long a new process took over its first answer
  std::int64_t last_id_ = 0;
  std::string last_chatter_;
  bool has_warned_ = false;
};

}  // namespace gemmsmith
