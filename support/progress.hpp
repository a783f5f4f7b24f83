// Shows how far a tuning is: a bar that is redrawn on a terminal, and a plain line now and then in a log.
#pragma once

#include <mutex>
#include <optional>
#include <ostream>
#include <string>

#include "support/process.hpp"

namespace gemmsmith {

class Progress {
 public:
  struct State {
    double share;  ///< of the budget
    std::optional<Seconds> time_left;
    std::string activity;
  };

  /// `terminal_width` gives 0 for a log. It is asked each time, since a window can be resized.
  Progress(std::ostream& out, std::function<int()> terminal_width) : out_(out), width_(std::move(terminal_width)) {}
  ~Progress() { erase_bar(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Cheap to call often: it decides itself when to print.
  void show(const State& state);
  /// A line that stays. It may come from any thread.
  void note(const std::string& text);

 private:
  void erase_bar();

  std::recursive_mutex mutex_;
  std::ostream& out_;
  std::function<int()> width_;
  bool has_bar_ = false;
  std::optional<Clock::time_point> last_shown_;
};

/// The width of the terminal on standard error, or 0 if that is none.
int error_terminal_width();

}  // namespace gemmsmith
