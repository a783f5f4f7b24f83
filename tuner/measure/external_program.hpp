// Measures external families with the user's own program, which also has to check their results.
#pragma once

#include "tuner/measure/measurer.hpp"
#include "tuner/measure/program_client.hpp"

namespace gemmsmith {

class ExternalProgram : public Measurer {
 public:
  ExternalProgram(const ProgramOptions& options, std::vector<Family> families, Seconds timeout, Heartbeat heartbeat,
                  Progress& progress);

  [[nodiscard]] Abilities abilities() const override { return {.verifies = false}; }
  const Device& device() override { return device_; }
  [[nodiscard]] const std::vector<Family>& families() const override { return families_; }
  TimingMethod start(const MethodChoice& choice, const std::optional<TimingMethod>& stored) override;
  Intake begin(DataType dtype, const std::vector<Problem>& problems) override;
  Measured time(const TimeRequest& request) override;

 private:
  /// Whether it answers anything at all, so that a program which is broken gets no configuration ruled out.
  bool is_working(const Job& failed);

  Device device_;
  std::vector<Family> families_;
  Progress& progress_;
  ProgramClient client_;
  std::vector<Problem> problems_;  ///< of the present data type
  std::optional<Job> last_answered_;
};

}  // namespace gemmsmith
