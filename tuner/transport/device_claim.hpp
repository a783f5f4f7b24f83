// Keeps other tunings and benchmarks off the device, through a worker of its own that no kernel can crash.
//
// The claim is renewed every second. A renewal that fails shows that the connection to the device was cut, which is how
// a lost connection is told from a kernel that crashed or hung.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "support/progress.hpp"
#include "tuner/transport/worker_link.hpp"

namespace gemmsmith {

inline constexpr Seconds kUsualReconnect{300};

class DeviceClaim {
 public:
  /// Waits until the device is free. A lost connection is tried again for as long as `reconnect`.
  DeviceClaim(Command worker, std::size_t device_index, Seconds reconnect, const Heartbeat& heartbeat,
              Progress& progress);

  /// Waits for a new sign that the device is reachable and ours, and says how often it has been lost so far.
  /// Throws a Failure if it does not come back. Any thread may call it.
  std::size_t cuts(const Heartbeat& heartbeat);
  /// The same without waiting, so that a loss counts only once it has been mended.
  std::size_t cuts_so_far();
  [[nodiscard]] bool is_lost() const { return is_lost_; }

 private:
  void keep(const std::stop_token& stop);
  std::unique_ptr<Process> claim(const Heartbeat& heartbeat, Seconds timeout);
  std::unique_ptr<Process> claim_again(const Heartbeat& heartbeat);

  Command worker_;
  Request request_;
  Seconds reconnect_;
  Progress& progress_;

  std::atomic<bool> is_lost_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t asked_ = 0;  ///< calls of `cuts`
  std::size_t answered_ = 0;
  std::size_t cuts_ = 0;
  std::string failure_;
  std::jthread keeper_;  ///< last, so that it stops before the rest is destroyed
};

}  // namespace gemmsmith
