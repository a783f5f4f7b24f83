// Where an audit times its configurations: on an OpenCL device, or through the user's measuring program.
#pragma once

#include <memory>

#include "tuner/bench/audit.hpp"

namespace gemmsmith {

class Arena {
 public:
  Arena() = default;
  virtual ~Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  virtual const Device& device() = 0;
  /// Gets ready to time each shape's field. Returns the method that it will use, if it knows that.
  virtual std::optional<TimingMethod> prepare(const std::vector<std::vector<Config>>& fields,
                                              const std::vector<Shape>& shapes, const TimingMethod& wanted) = 0;
  /// Fails if the device cannot hold the problem.
  virtual Outcome load(const Problem& problem) = 0;
  /// Side by side.
  virtual std::vector<Outcome> time(const std::vector<Config>& configs, const Problem& problem, int rounds) = 0;
};

/// `model` and `catalog` must outlive it. `heartbeat` runs during every wait.
std::unique_ptr<Arena> open_arena(const Model& model, const AuditOptions& options, const Catalog& catalog,
                                  Heartbeat heartbeat, Progress& progress);

}  // namespace gemmsmith
