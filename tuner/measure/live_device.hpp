// Measures on an OpenCL device: several workers compile, and one verifies and times.
#pragma once

#include "support/progress.hpp"
#include "tuner/measure/device_access.hpp"
#include "tuner/measure/measurer.hpp"

namespace gemmsmith {

class LiveDevice : public Measurer {
 public:
  /// With 0 `jobs`, the number of workers that compile follows from the cores. `heartbeat` runs during every wait.
  LiveDevice(std::unique_ptr<DeviceAccess> access, std::size_t jobs, Heartbeat heartbeat, Progress& progress);

  [[nodiscard]] Abilities abilities() const override { return {}; }
  const Device& device() override { return access_->worker().device(); }
  [[nodiscard]] const std::vector<Family>& families() const override { return access_->families(); }
  TimingMethod start(const MethodChoice& choice, const std::optional<TimingMethod>& stored) override;
  Intake begin(DataType dtype, const std::vector<Problem>& problems) override;
  void prepare(const std::vector<Job>& jobs) override;
  bool is_ready(const Job& job) override;
  Measured time(const TimeRequest& request) override;
  Outcome check(const Job& job) override;
  void require_health() override;
  [[nodiscard]] bool is_cut_off() const override { return access_->is_cut_off(); }

 private:
  struct Build {
    std::shared_future<Outcome> result;
    std::size_t incidents_before;
    std::vector<std::shared_future<Outcome>> for_edges = {};  ///< if they need builds of their own
  };

  Kernel kernel_of(const Config& config, DataType dtype);
  const Build& build_for(const Job& job);
  Outcome await(const Build& build);
  Measured build_and_time(const TimeRequest& request);
  Outcome check_edges(const Kernel& kernel, const Problem& tuned);

  std::unique_ptr<DeviceAccess> access_;
  std::size_t jobs_;
  Heartbeat heartbeat_;
  Progress& progress_;
  TimingMethod method_;
  std::unique_ptr<CompilePool> pool_;
  std::map<std::pair<std::string, Problem>, Build> builds_;  ///< by configuration and problem
  std::size_t incidents_ = 0;             ///< failures while timing, any of which may have upset the device for a while
  std::set<std::string> sound_at_edges_;  ///< by build
};

}  // namespace gemmsmith
