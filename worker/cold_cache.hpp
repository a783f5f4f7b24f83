// Keeps B out of a device's cache. Each call of a series reads a copy of its own, and before the series a kernel reads
// enough other memory to push all copies out.
#pragma once

#include <cstdint>

#include <span>
#include <vector>

#include "runtime/opencl.hpp"

namespace gemmsmith {

/// How much has to be read before a line is sure to have left the cache. `cache_bytes` is what the driver reports.
std::int64_t rotation_bytes(const Device& device, std::int64_t cache_bytes);

class ColdCache {
 public:
  ColdCache(cl::CommandQueue queue, std::int64_t rotation);

  /// `rhs` itself and then copies of it, which must not outweigh the rotation. They are parts of one buffer, since
  /// allocating them would take longer than timing, and so they last until another B is copied.
  std::span<const cl::Buffer> copies_of(const cl::Buffer& rhs, std::size_t count);
  /// Only enqueues it.
  void evict();

 private:
  cl::CommandQueue queue_;
  std::size_t lines_;
  cl::Buffer filler_, store_;
  cl::Kernel read_;
  std::vector<cl::Buffer> copies_;
};

}  // namespace gemmsmith
