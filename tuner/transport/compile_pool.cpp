#include "tuner/transport/compile_pool.hpp"

#include <algorithm>

namespace gemmsmith {

std::size_t default_jobs(const Device& device, std::size_t cores) {
  constexpr std::size_t kMostJobs = 15;  // each holds a context on the device
  // A GPU is timed while others compile, and that needs a core of its own.
  return std::clamp<std::size_t>(device.is_cpu() ? cores : cores - 1, 1, kMostJobs);
}

CompilePool::CompilePool(const WorkerSetup& setup, std::size_t workers) : working_(workers) {
  for (std::size_t i = 0; i < workers; ++i) {
    threads_.emplace_back([this, &setup](const std::stop_token& stop) { work(setup, stop); });
  }
}

CompilePool::~CompilePool() {
  for (std::jthread& thread : threads_) thread.request_stop();  // all at once; each would otherwise wait for the last
}

std::shared_future<Outcome> CompilePool::submit(const Kernel& kernel, const Problem& problem) {
  const auto [build, is_new] = builds_.try_emplace(kernel.build_key(problem));
  if (is_new) {
    Job job{kernel.config(), problem, {}};
    build->second = job.result.get_future();
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    has_jobs_.notify_one();
  }
  return build->second;
}

void CompilePool::drop_waiting() {
  builds_.clear();
  const std::lock_guard lock(mutex_);
  jobs_.clear();
}

void CompilePool::open(WorkerClient& worker) {
  if (worker.is_open()) return;
  ++opening_;
  try {
    worker.device();
  } catch (const Failure&) {
    --opening_;
    throw;
  }
  --opening_;
}

void CompilePool::work(const WorkerSetup& setup, const std::stop_token& stop) {
  WorkerClient worker(setup, [&] {
    if (stop.stop_requested()) throw Failure("the build was abandoned");
  });
  constexpr int kMostRefusals = 3;  // in a row; one may be a driver that was resetting its GPU
  int refusals = 0;
  std::unique_lock lock(mutex_);
  while (has_jobs_.wait(lock, stop, [&] { return !jobs_.empty(); }) && !stop.stop_requested()) {
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    Outcome outcome;
    try {
      if (refusals < kMostRefusals) {
        open(worker);
        outcome = worker.compile(job.config, job.problem);
        refusals = 0;
      }
    } catch (const Failure&) {
      ++refusals;
    }
    job.result.set_value(outcome);
    lock.lock();
    // The last thread stays, to pass the jobs on.
    if (refusals >= kMostRefusals && working_ > 1) break;
  }
  --working_;
}

}  // namespace gemmsmith
