#include "worker/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/stopwatch.hpp"

namespace gemmsmith {
namespace {

class HostTimeline : public Timeline {
 public:
  explicit HostTimeline(std::function<void()> finish) : finish_(std::move(finish)) {}

  void hold(double /*us*/) override {
    finish_();
    stamps_ = {0, 0};
    since_hold_ = {};
  }

  void stamp(const Call& call) override {
    call(nullptr);
    finish_();
    stamps_.push_back(since_hold_.elapsed_us());
  }

  std::vector<double> stamps() override { return stamps_; }

 private:
  std::function<void()> finish_;
  std::vector<double> stamps_;
  Stopwatch since_hold_;
};

// Each turn needs the result of the last, so that no compiler can shorten the loop.
constexpr const char* kSpinSource = R"cl(
__kernel void spin(__global uint* result, uint turns) {
  uint x = turns;
  for (uint turn = 0; turn < turns; ++turn) x = x * x + turn;
  *result = x;
})cl";

class OpenclTimeline : public Timeline {
 public:
  explicit OpenclTimeline(cl::CommandQueue queue)
      : queue_(std::move(queue)), result_(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_WRITE_ONLY, sizeof(cl_uint)) {
    cl::Program program(queue_.getInfo<CL_QUEUE_CONTEXT>(), kSpinSource);
    program.build("-cl-std=CL1.2");
    spin_ = cl::Kernel(program, "spin");
    spin_.setArg(0, result_);
    calibrate();
  }

  void hold(double us) override {
    events_.clear();
    spin(us * turns_per_us_, &events_.emplace_back());
  }

  void stamp(const Call& call) override { call(&events_.emplace_back()()); }

  std::vector<double> stamps() override {
    queue_.finish();
    const cl_ulong first = events_.front().getProfilingInfo<CL_PROFILING_COMMAND_START>();
    std::vector<double> stamps{0};
    for (const cl::Event& event : events_) {
      const cl_ulong nanoseconds = event.getProfilingInfo<CL_PROFILING_COMMAND_END>() - first;
      stamps.push_back(static_cast<double>(static_cast<cl_long>(nanoseconds)) / 1e3);
    }
    return stamps;
  }

 private:
  static constexpr double kMostTurns = 1 << 30;

  void spin(double turns, cl::Event* done) {
    spin_.setArg(1, static_cast<cl_uint>(std::min(turns, kMostTurns)));
    queue_.enqueueNDRangeKernel(spin_, cl::NullRange, 1, 1, nullptr, done);
    queue_.flush();
  }

  /// By the host's clock, since the device's is not yet known to be sound.
  void calibrate() {
    constexpr double kLongEnoughUs = 4000;
    const auto time_us = [&](double turns) {
      const Stopwatch stopwatch;
      spin(turns, nullptr);
      queue_.finish();
      return stopwatch.elapsed_us();
    };
    for (double turns = 1024, us = 0; us < kLongEnoughUs && turns <= kMostTurns; turns *= 4) {
      us = std::min({time_us(turns), time_us(turns), time_us(turns)});
      turns_per_us_ = std::max(turns_per_us_, turns / us);
    }
  }

  cl::CommandQueue queue_;
  cl::Buffer result_;
  cl::Kernel spin_;
  double turns_per_us_ = 0;
  std::vector<cl::Event> events_;
};

}  // namespace

std::unique_ptr<Timeline> host_timeline(std::function<void()> finish) {
  return std::make_unique<HostTimeline>(std::move(finish));
}

std::unique_ptr<Timeline> opencl_timeline(const cl::CommandQueue& queue) {
  return std::make_unique<OpenclTimeline>(queue);
}

Fault clock_fault(Timeline& timeline) {
  constexpr double kWaitUs = 10'000;
  constexpr int kTries = 5;  // a busy host learns late of a kernel's end
  double best_share = 0;
  for (int tries = 0; tries < kTries; ++tries) {
    const Stopwatch stopwatch;
    timeline.hold(kWaitUs);
    const double device_us = timeline.stamps().back();
    best_share = std::max(best_share, device_us / stopwatch.elapsed_us());
  }
  if (best_share == 0) return "its timestamps are zero, or run backwards";
  if (best_share > 0.75 && best_share < 1.1) return std::nullopt;
  return fmt::format("its timestamps run at {:.3g} times the pace of the host's clock", best_share);
}

}  // namespace gemmsmith
