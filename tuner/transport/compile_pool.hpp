// Builds configurations in several worker processes at once. Threads within one process gain little: drivers lock.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "kernels/kernel.hpp"
#include "tuner/transport/worker_client.hpp"

namespace gemmsmith {

/// How many workers should compile on a machine with so many cores.
std::size_t default_jobs(const Device& device, std::size_t cores);

class CompilePool {
 public:
  /// `setup` must outlive it.
  CompilePool(const WorkerSetup& setup, std::size_t workers);
  /// Abandons the builds in flight.
  ~CompilePool();

  /// Configurations and problems that need the same build share one result. If no worker can start, as on a device
  /// that admits one process only, the result is ok and the build is left to the worker that measures.
  std::shared_future<Outcome> submit(const Kernel& kernel, const Problem& problem);
  /// Forgets the builds that have not started. Their results must not be waited for.
  void drop_waiting();
  [[nodiscard]] std::size_t size() const { return threads_.size(); }
  /// Whether a worker is opening the device, which stalls a GPU's kernels for milliseconds.
  [[nodiscard]] bool is_opening() const { return opening_ > 0; }

 private:
  struct Job {
    Config config;
    Problem problem;
    std::promise<Outcome> result;
  };

  void work(const WorkerSetup& setup, const std::stop_token& stop);
  void open(WorkerClient& worker);

  std::map<std::string, std::shared_future<Outcome>> builds_;
  std::mutex mutex_;
  std::condition_variable_any has_jobs_;
  std::deque<Job> jobs_;
  std::size_t working_;
  std::atomic<std::size_t> opening_ = 0;
  std::vector<std::jthread> threads_;  ///< last, so that they stop before the rest is destroyed
};

}  // namespace gemmsmith
