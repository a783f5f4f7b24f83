// What a context has to tell its user, as one text that only grows.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <set>
#include <string>

namespace gemmsmith {

class Warnings {
 public:
  /// Leaves out a line that repeats an earlier one up to its colon, whatever the cause after it, and all past a limit.
  void add(const std::string& line) {
    constexpr std::size_t kMostLines = 32;
    const std::lock_guard lock(mutex_);
    if (lines_.size() >= kMostLines || !lines_.insert(line.substr(0, line.find(": "))).second) return;
    latest_ = &texts_.emplace_back(text().empty() ? line : text() + '\n' + line);
  }

  /// The reference outlasts later lines.
  [[nodiscard]] const std::string& text() const { return *latest_; }

 private:
  std::mutex mutex_;
  std::set<std::string> lines_;
  std::deque<std::string> texts_{""};
  std::atomic<const std::string*> latest_ = &texts_.back();
};

}  // namespace gemmsmith
