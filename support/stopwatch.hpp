// The time since it was made, on the host's clock.
#pragma once

#include <chrono>

namespace gemmsmith {

class Stopwatch {
 public:
  [[nodiscard]] double elapsed_us() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace gemmsmith
