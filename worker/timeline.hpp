// A clock that notes when calls end. A device's own clock shows their true pace only if none of them waits for the
// host, so a series is queued up behind a kernel that does nothing but take time.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/opencl.hpp"
#include "runtime/verify/checks.hpp"

namespace gemmsmith {

class Timeline {
 public:
  /// Enqueues a call. If it is given a place for one, it leaves the event of its last launch there.
  using Call = std::function<void(cl_event* done)>;

  Timeline() = default;
  virtual ~Timeline() = default;
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  /// Begins anew, and keeps the device waiting for about so long. Both ends of the wait are stamped.
  virtual void hold(double us) = 0;
  /// Makes the call, and stamps its end.
  virtual void stamp(const Call& call) = 0;
  /// Waits for all of it. The stamps are in microseconds from the first.
  virtual std::vector<double> stamps() = 0;
};

/// The host's clock. It holds nothing back, and a stamp waits for `finish`.
std::unique_ptr<Timeline> host_timeline(std::function<void()> finish);
/// The timestamps of a queue that has profiling enabled.
std::unique_ptr<Timeline> opencl_timeline(const cl::CommandQueue& queue);

/// What is wrong with its stamps, going by the host's clock. Some drivers give zeros, or count in other units.
Fault clock_fault(Timeline& timeline);

}  // namespace gemmsmith
