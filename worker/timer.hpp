// Times GEMMs that have been verified, in either state of the cache and on either clock.
#pragma once

#include <memory>
#include <optional>

#include "core/timing_method.hpp"
#include "worker/cold_cache.hpp"
#include "worker/prepared_gemm.hpp"
#include "worker/timeline.hpp"

namespace gemmsmith {

/// The back-to-back calls that make one sample.
struct Series {
  TimingMethod method;
  int calls;
  int warm_up_calls;   ///< come first, and put A and the code into the cache
  std::size_t copies;  ///< of B, which the calls take in turn
  double enqueue_us;   ///< that the host is expected to need for all of them
};

class Timer {
 public:
  /// The queue has profiling enabled.
  Timer(cl::CommandQueue queue, const Device& device);

  [[nodiscard]] std::int64_t rotation() const { return rotation_; }
  /// The memory that cold series need, whether or not the first has allocated it.
  [[nodiscard]] std::int64_t cold_cache_bytes() const { return 2 * rotation_; }
  [[nodiscard]] bool has_cold_cache() const { return cold_cache_.has_value(); }
  ColdCache& cold_cache();
  Timeline& queue_timeline();

  /// A series of about `length_us`, given the time of one call. Each of its copies of B takes `copy_bytes`.
  [[nodiscard]] Series plan(const TimingMethod& method, double length_us, double call_us,
                            std::int64_t copy_bytes) const;
  /// The mean time of a call. The GEMM must have the series' copies. Throws Unsupported if the device's clock fails.
  double sample_us(PreparedGemm& gemm, Series& series);

 private:
  cl::CommandQueue queue_;
  std::int64_t rotation_;
  double usual_enqueue_us_ = 5;  ///< for one call, as of late
  // Both are made when they are first needed, which for a worker that only compiles is never.
  std::unique_ptr<Timeline> queue_timeline_;
  std::optional<ColdCache> cold_cache_;
};

/// One call on the host's clock, with the wait for its end.
double time_once_us(PreparedGemm& gemm, const std::function<void()>& call);

}  // namespace gemmsmith
