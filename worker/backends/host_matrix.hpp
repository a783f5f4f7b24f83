// An operand in the host's memory, for the libraries that run on the host's cores.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/opencl.hpp"

namespace gemmsmith {

/// Aligned like a device's buffer.
class HostMatrix {
 public:
  explicit HostMatrix(std::size_t bytes = 0) : lines_(bytes / sizeof(CacheLine) + 1) {}
  // Declared so that there are no moves, which must not throw, as those of a cl::Buffer may.
  HostMatrix(const HostMatrix&) = default;
  HostMatrix& operator=(const HostMatrix&) = default;

  void read(cl_mem buffer, const cl::CommandQueue& queue) {
    buffer_ = cl::Buffer(buffer, true);
    lines_.resize(bytes() / sizeof(CacheLine) + 1);
    queue.enqueueReadBuffer(buffer_, CL_TRUE, 0, bytes(), lines_.data());
  }
  void write_back(const cl::CommandQueue& queue) const {
    queue.enqueueWriteBuffer(buffer_, CL_TRUE, 0, bytes(), lines_.data());
  }
  float* at(std::int64_t index) { return reinterpret_cast<float*>(lines_.data()) + index; }

 private:
  struct alignas(64) CacheLine {};

  [[nodiscard]] std::size_t bytes() const { return buffer_.getInfo<CL_MEM_SIZE>(); }

  cl::Buffer buffer_;
  std::vector<CacheLine> lines_;
};

}  // namespace gemmsmith
