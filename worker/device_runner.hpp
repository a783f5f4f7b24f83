// An open device: compiles configurations, verifies them, and times them.
#pragma once

#include <map>
#include <vector>

#include "core/outcome.hpp"
#include "kernels/kernel.hpp"
#include "runtime/program_cache.hpp"
#include "worker/fixture_cache.hpp"
#include "worker/protocol.hpp"
#include "worker/timer.hpp"

namespace gemmsmith {

class DeviceRunner {
 public:
  /// The queue has profiling enabled.
  DeviceRunner(cl::CommandQueue queue, const std::vector<FamilyFiles>& families);

  [[nodiscard]] const Device& device() const { return description_; }

  /// Throws Unsupported if the library cannot run here.
  [[nodiscard]] std::string backend_version(const std::string& name) const;
  /// Of a kernel that is known to be good.
  Outcome check_device();
  /// `unsupported` if the device's own clock cannot be used.
  Outcome check_clock();
  /// Builds everything that `measure` will need, which fills the caches that workers share.
  Outcome compile(const Config& config, const Problem& problem);
  /// Puts the problem's data on the device, so that the time this takes is not held against a candidate.
  Outcome load(const Problem& problem);
  /// Verifies each configuration, then times the right ones in interleaved rounds.
  std::vector<Outcome> measure(const std::vector<Config>& configs, const Problem& problem, const Sampling& sampling);

  /// Of all programs that the configuration needs for the problem. Throws unless they pass the runtime's check.
  Precompiled binaries(const Config& config, const Problem& problem);

 private:
  struct Entry;

  [[nodiscard]] Kernel kernel_of(const Config& config, const Problem& problem) const;
  std::unique_ptr<PreparedGemm> prepare(const Kernel& kernel, const Problem& problem);
  Fixture& fixture_for(const Problem& problem);
  [[nodiscard]] std::int64_t bytes_beside_fixtures() const;
  /// For the rest of this request. Throws Unsupported if there is no room.
  void reserve(std::int64_t bytes);
  void verify_entry(Entry& entry, const Config& config, const Problem& problem, const Sampling& sampling);
  void start_timing(Entry& entry, const Sampling& sampling);
  void time_in_rounds(std::vector<Entry>& entries, const Sampling& sampling);
  Fault verify(PreparedGemm& gemm, const Problem& problem);
  void finish_compiling(const Kernel& kernel, const Problem& problem);

  cl::CommandQueue queue_;
  Device description_;
  cl::Context context_;
  runtime::Context runtime_;
  ProgramCache programs_;  ///< for what `runtime_` does not run
  Timer timer_;
  std::map<std::string, Family> families_;
  FixtureCache fixtures_;
  std::int64_t reserved_ = 0;
};

}  // namespace gemmsmith
