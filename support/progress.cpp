#include "support/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace gemmsmith {

void Progress::show(const State& state) {
  const std::lock_guard lock(mutex_);
  const int width = width_();
  const Seconds interval(width > 0 ? 0.2 : 10);
  if (last_shown_ && Clock::now() - *last_shown_ < interval) return;
  last_shown_ = Clock::now();

  const double share = std::clamp(state.share, 0.0, 1.0);
  std::string line = fmt::format("{:3.0f}%", 100 * share);
  if (state.time_left) {
    const long seconds = std::lround(std::max(state.time_left->count(), 0.0));
    line += fmt::format("  {}:{:02} left", seconds / 60, seconds % 60);
  }
  line += fmt::format("  {}", state.activity);
  if (width == 0) return note(line);

  const int bar_width = std::min(width / 4, 20);
  line = fmt::format("[{:.<{}}] {}", std::string(static_cast<std::size_t>(share * bar_width), '#'), bar_width, line);
  out_ << '\r' << line.substr(0, static_cast<std::size_t>(width - 1)) << "\033[K" << std::flush;
  has_bar_ = true;
}

void Progress::note(const std::string& text) {
  const std::lock_guard lock(mutex_);
  erase_bar();
  out_ << text << '\n' << std::flush;
}

void Progress::erase_bar() {
  if (std::exchange(has_bar_, false)) out_ << "\r\033[K" << std::flush;
}

int error_terminal_width() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace gemmsmith
