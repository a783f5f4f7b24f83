// Measures on an OpenCL device: several workers compile, and one times.
#pragma once

#include <optional>

#include "support/progress.hpp"
#include "tuner/session/measurer.hpp"
#include "tuner/transport/compile_pool.hpp"

namespace gemmsmith {

class LiveDevice : public Measurer {
 public:
  /// With 0 `jobs`, the number of workers that compile follows from the cores. `heartbeat` runs during every wait.
  LiveDevice(WorkerSetup setup, std::size_t jobs, Heartbeat heartbeat, Progress& progress);

  const Device& device() override { return timer_.device(); }
  [[nodiscard]] const std::vector<Family>& families() const override { return setup_.families; }
  TimingMethod method_for(const TimingMethod& wanted) override { return timer_.usable_method(wanted, progress_); }
  std::size_t begin(TuningHistory& history) override;
  void prepare(const Trials& trials, const TuningHistory& history) override;
  [[nodiscard]] std::size_t lookahead() const override { return lookahead_; }
  std::size_t pick(const std::deque<Trial>& waiting, const TuningHistory& history) override;
  std::vector<Outcome> measure(const Trial& trial, TuningHistory& history) override;
  void require_health() override;

 private:
  struct Build {
    std::shared_future<Outcome> result;
    std::size_t incidents_before;
    std::vector<std::shared_future<Outcome>> for_edges = {};  ///< if they need builds of their own
  };

  const Build& build_for(const Trial& trial, const TuningHistory& history);
  Outcome await(const Build& build);
  std::vector<Outcome> build_and_time(const Trial& trial, TuningHistory& history);
  std::vector<Outcome> time(const Trial& trial, TuningHistory& history);

  Outcome check_edges(const Kernel& kernel, const Problem& tuned);

  WorkerSetup setup_;
  std::size_t jobs_;

  Heartbeat heartbeat_;
  Progress& progress_;
  WorkerClient timer_;
  std::optional<CompilePool> pool_;
  std::map<std::pair<std::size_t, Problem>, Build> builds_;  ///< by configuration and problem
  std::size_t incidents_ = 0;             ///< failures while timing, any of which may have upset the device for a while
  std::set<std::string> sound_at_edges_;  ///< by build

  std::size_t lookahead_ = 0;
};

}  // namespace gemmsmith
