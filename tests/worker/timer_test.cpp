// How a sample is taken, with a GEMM and a clock that are made up.
#include "worker/timer.hpp"

#include <thread>

#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// Really waits, and reports that time multiplied by `pace`. Each call takes a nanosecond by its stamps.
struct PretendTimeline : Timeline {
  explicit PretendTimeline(double given_pace) : pace(given_pace) {}

  void hold(double us) override {
    const Stopwatch stopwatch;
    std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(us));
    times = {0, now = pace * stopwatch.elapsed_us()};
    holds.push_back(us);
  }
  void stamp(const Call& call) override {
    call(nullptr);
    times.push_back(now);
  }
  std::vector<double> stamps() override { return times; }

  double pace, now = 0;
  std::vector<double> times, holds;
};

struct PretendGemm : PreparedGemm {
  using PreparedGemm::PreparedGemm;

  void bind(const runtime::Operands& /*operands*/) override {}
  void copy_rhs(std::size_t /*copies*/, ColdCache& /*cache*/) override {}
  void enqueue(std::size_t copy, cl_event* /*done*/) override {
    copies.push_back(copy);
    timeline.now += timeline.pace * 1e-3;
    std::this_thread::sleep_for(enqueue_time);
  }
  Timeline* own_timeline() override { return &timeline; }

  PretendTimeline timeline{1};
  std::vector<std::size_t> copies;
  std::chrono::microseconds enqueue_time{0};
};

struct TimerOnCpu {
  cl::Device device = all_devices().at(std::stoul(cpu_device()));
  cl::CommandQueue queue{cl::Context(device), device, CL_QUEUE_PROFILING_ENABLE};
  Timer timer{queue, describe(device)};
  PretendGemm gemm{queue};
};

}  // namespace

TEST_CASE("timestamps that are zero, or in other units, are found out") {
  const auto fault_at = [](double pace) {
    PretendTimeline timeline(pace);
    return clock_fault(timeline).value_or("none");
  };
  CHECK(fault_at(1) == "none");
  CHECK_THAT(fault_at(0), mentions("zero"));
  CHECK_THAT(fault_at(1 / 52.0), mentions("the pace of the host's clock"));
  CHECK_THAT(fault_at(1000), mentions("the pace of the host's clock"));
}

TEST_CASE("the rotation outweighs the cache, even one that is not reported, and fits the memory") {
  constexpr std::int64_t kMib = 1 << 20;
  CHECK(rotation_bytes({.compute_units = 132, .global_memory = 80'000 * kMib, .max_allocation = 20'000 * kMib},
                       4 * kMib) == 264 * kMib);
  CHECK(rotation_bytes({.compute_units = 2, .global_memory = 16'000 * kMib, .max_allocation = 4000 * kMib},
                       36 * kMib) == 144 * kMib);
  CHECK(rotation_bytes({.compute_units = 7, .global_memory = 256 * kMib}, 0) == 16 * kMib);
}

TEST_CASE("with cold weights no call of a series meets a copy of B again before the rotation is through") {
  TimerOnCpu cpu;
  const std::int64_t copy_bytes = GENERATE_REF(std::int64_t{4096}, cpu.timer.rotation() / 5 + 1);
  Series series = cpu.timer.plan({}, 500, 5, copy_bytes);
  CHECK(cpu.timer.sample_us(cpu.gemm, series) == Approx(1e-3).epsilon(1e-3));
  REQUIRE(series.copies == (copy_bytes == 4096 ? 32 : 5));
  for (std::size_t call = 0; call < 32; ++call) CHECK(cpu.gemm.copies.at(call) == call % series.copies);
  CHECK(cpu.timer.plan({.cache = CacheState::warm}, 500, 5, copy_bytes).copies == 1);
}

TEST_CASE("a series that the host could not queue up in time is taken again behind a longer wait") {
  TimerOnCpu cpu;
  cpu.gemm.enqueue_time = std::chrono::microseconds(300);
  Series series = cpu.timer.plan({.cache = CacheState::warm}, 500, 5, 4096);
  cpu.timer.sample_us(cpu.gemm, series);
  CHECK(cpu.gemm.timeline.holds.at(1) > 32 * 300);
}

TEST_CASE("timestamps that fail in mid-tuning give no time") {
  TimerOnCpu cpu;
  cpu.gemm.timeline.pace = 0;
  Series series = cpu.timer.plan({.cache = CacheState::warm}, 500, 5, 4096);
  CHECK_THROWS_AS(cpu.timer.sample_us(cpu.gemm, series), Unsupported);
}

}  // namespace gemmsmith::testing
