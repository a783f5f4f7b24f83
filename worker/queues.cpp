#include "worker/queues.hpp"

#include "support/statistics.hpp"
#include "worker/timeline.hpp"

namespace gemmsmith {
namespace {

constexpr const char* kProbeSource = "__kernel void probe(__global uint* x) { x[get_global_id(0)] += 1; }";
constexpr std::size_t kProbeItems = 16384;
constexpr int kProbeCalls = 64;
constexpr int kProbeRounds = 7;
constexpr double kProbeHoldUs = 1000;

/// Four in nine are quick, so ten miss that kind in one tuning of 350. Each takes 0.15 s to make. Stopping once two
/// differ would not do, since a disturbed probe looks like the other kind.
constexpr int kContexts = 10;

/// Of a kernel that does next to nothing, on the device's clock.
double launch_us(const cl::CommandQueue& queue) {
  const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
  cl::Program program(context, kProbeSource);
  program.build("-cl-std=CL1.2");
  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, kProbeItems * sizeof(cl_uint));
  cl::Kernel probe(program, "probe");
  probe.setArg(0, buffer);
  const Timeline::Call call = [&](cl_event* done) {
    check_status(clEnqueueNDRangeKernel(queue(), probe(), 1, nullptr, &kProbeItems, nullptr, 0, nullptr, done),
                 "clEnqueueNDRangeKernel");
  };

  const std::unique_ptr<Timeline> timeline = opencl_timeline(queue);
  std::vector<double> samples_us;
  for (int round = 0; round < kProbeRounds; ++round) {
    timeline->hold(kProbeHoldUs);
    timeline->stamp(call);
    for (int i = 1; i < kProbeCalls; ++i) call(nullptr);
    timeline->stamp(call);
    const std::vector<double> stamps = timeline->stamps();
    samples_us.push_back((stamps.back() - stamps[stamps.size() - 2]) / kProbeCalls);
  }
  return median(samples_us);
}

}  // namespace

QueueInContext new_queue(const cl::Device& device) {
  const cl::Context context(device);
  return {context, {context, device, CL_QUEUE_PROFILING_ENABLE}};
}

QueueInContext quickest_queue(const cl::Device& device) {
  QueueInContext quickest = new_queue(device);
  double least_us = launch_us(quickest.queue);
  for (int made = 1; made < kContexts; ++made) {
    QueueInContext next = new_queue(device);
    if (const double us = launch_us(next.queue); us < least_us) {
      std::swap(quickest, next);
      least_us = us;
    }
  }
  return quickest;
}

}  // namespace gemmsmith
