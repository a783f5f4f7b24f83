#include "worker/timer.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace gemmsmith {
namespace {

constexpr double kMostHostWarmCalls = 2000;
/// Otherwise a call needs a copy of B, or a place in the queue. So there are fewer, and none counts as shorter.
constexpr double kMostQueuedCalls = 192;
constexpr double kLeastQueuedCallUs = 16;
/// A longer call spends too little of its time on fetching A for a warm-up to matter.
constexpr double kWarmUpBelowUs = 5000;

constexpr double kLongestHoldUs = 50'000;

struct Reading {
  double call_us;
  double held_us, enqueue_us;
  bool is_plausible;
};

Reading run_series(PreparedGemm& gemm, const Series& series, Timeline& timeline) {
  std::size_t turn = 0;
  const Timeline::Call call = [&](cl_event* done) { gemm.enqueue(turn++ % series.copies, done); };
  gemm.activate();
  const Stopwatch stopwatch;
  timeline.hold(std::min(2 * series.enqueue_us, kLongestHoldUs));
  for (const int calls : {series.warm_up_calls, series.calls}) {
    for (int i = 1; i < calls; ++i) call(nullptr);
    if (calls > 0) timeline.stamp(call);
  }
  const double enqueue_us = stopwatch.elapsed_us();
  const std::vector<double> stamps = timeline.stamps();
  const double elapsed_us = stamps.back() - stamps[stamps.size() - 2];
  const bool is_plausible = elapsed_us > 0 && elapsed_us < 1.1 * stopwatch.elapsed_us();
  gemm.deactivate();
  return {elapsed_us / series.calls, stamps[1], enqueue_us, is_plausible};
}

}  // namespace

Timer::Timer(cl::CommandQueue queue, const Device& device)
    : queue_(std::move(queue)),
      rotation_(rotation_bytes(
          device,
          static_cast<std::int64_t>(queue_.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>()))) {}

Timeline& Timer::queue_timeline() {
  if (!queue_timeline_) queue_timeline_ = opencl_timeline(queue_);
  return *queue_timeline_;
}

ColdCache& Timer::cold_cache() { return cold_cache_ ? *cold_cache_ : cold_cache_.emplace(queue_, rotation_); }

Series Timer::plan(const TimingMethod& method, double length_us, double call_us, std::int64_t copy_bytes) const {
  const double wanted = method == kHostWarm
                            ? std::min(length_us / call_us, kMostHostWarmCalls)
                            : std::min(length_us / std::max(call_us, kLeastQueuedCallUs), kMostQueuedCalls);
  const int calls = std::max(static_cast<int>(wanted), 1);
  const int warm_up_calls = call_us < kWarmUpBelowUs ? 1 + calls / 32 : 0;
  const std::int64_t all = calls + warm_up_calls;
  // Once the copies outweigh the rotation, each has left the cache by its next turn.
  const std::int64_t copies = method.cache == CacheState::cold ? std::min(all, (rotation_ - 1) / copy_bytes + 1) : 1;
  return {method, calls, warm_up_calls, to_size(copies), usual_enqueue_us_ * static_cast<double>(all + 2)};
}

double Timer::sample_us(PreparedGemm& gemm, Series& series) {
  constexpr int kTries = 3;
  const std::unique_ptr<Timeline> host = host_timeline([&] { gemm.finish(); });
  const bool is_on_host = series.method.clock == ClockKind::host || gemm.runs_on_host();
  Timeline* own = is_on_host ? host.get() : gemm.own_timeline();
  Timeline& timeline = own != nullptr ? *own : queue_timeline();

  std::optional<double> least_us;
  for (int tries = 0; tries < kTries; ++tries) {
    if (series.method.cache == CacheState::cold) cold_cache().evict();
    if (own != nullptr) queue_.finish();
    const Reading reading = run_series(gemm, series, timeline);
    if (!reading.is_plausible) continue;
    least_us = std::min(least_us.value_or(reading.call_us), reading.call_us);
    if (is_on_host) break;
    usual_enqueue_us_ =
        std::min(1.1 * usual_enqueue_us_, reading.enqueue_us / (series.calls + series.warm_up_calls + 2));
    // The device cannot have stood idle if the host was done during the wait, or well ahead of the last calls.
    if (reading.enqueue_us - reading.held_us < reading.call_us * series.calls / 4) break;
    series.enqueue_us = std::max(series.enqueue_us, reading.enqueue_us);
  }
  if (!least_us) throw Unsupported("the device's timestamps are implausible; --clock host does without them");
  return *least_us;
}

double time_once_us(PreparedGemm& gemm, const std::function<void()>& call) {
  gemm.activate();
  gemm.finish();
  const Stopwatch stopwatch;
  call();
  gemm.finish();
  const double elapsed_us = stopwatch.elapsed_us();
  gemm.deactivate();
  return elapsed_us;
}

}  // namespace gemmsmith
