// Turns Ctrl-C, a scheduler's SIGTERM and a closed terminal into a request to stop.
#pragma once

#include <atomic>
#include <string>

namespace gemmsmith::cli {

/// One at a time. If it still exists 1.5 s after the signal, the program prints `message` and ends there and then,
/// which the database and the workers are built to survive.
class Interruption {
 public:
  explicit Interruption(const std::string& message);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  [[nodiscard]] const std::atomic<bool>& flag() const { return has_come_; }

 private:
  static void on_signal(int signal);
  static void on_deadline(int signal);

  std::string message_;
  std::atomic<bool> has_come_ = false;
};

}  // namespace gemmsmith::cli
