// Child processes: one that is spoken to in lines, and one that runs to its end.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace gemmsmith {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Called about ten times a second while waiting. It may throw to give up.
using Heartbeat = std::function<void()>;

void pause_for(Seconds time, const Heartbeat& heartbeat);

/// Waits for it, and returns its exit status; -1 if it could not be started, or a signal ended it.
int run_to_files(const std::vector<std::string>& command, const std::string& output, const std::string& errors);

/// The process ended, or made no sense.
class ProcessFailure : public Failure {
 public:
  using Failure::Failure;
};

class ProcessTimeout : public ProcessFailure {
 public:
  using ProcessFailure::ProcessFailure;
};

class Process {
 public:
  /// It runs in a process group of its own, so that Ctrl-C reaches only us and is not taken for a crash.
  /// Messages call it `subject`.
  explicit Process(const std::vector<std::string>& command, std::string subject = "the worker");
  /// Kills it.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Sends the text, and returns the next line that comes back.
  std::string exchange(std::string_view unsent, Seconds timeout, const Heartbeat& heartbeat);
  /// What it has sent and `exchange` has not returned, without waiting.
  std::string take_unread();
  /// Ends its input, and gives it that long to end by itself.
  void close_input(Seconds patience);

 private:
  void read_errors();
  int kill_and_wait();
  [[noreturn]] void fail_as_ended();

  std::string subject_;
  pid_t pid_ = -1;
  int channel_ = -1;  ///< its standard input and output
  int errors_ = -1;
  std::string received_;
  std::string last_errors_;
};

}  // namespace gemmsmith
