#include "worker/cold_cache.hpp"

#include <algorithm>

#include "core/problem.hpp"

namespace gemmsmith {
namespace {

// It only reads, since lines that were written would have to be written back while the next call is being timed.
// A GPU fetches a line in sectors of 32 bytes.
constexpr const char* kReadSource = R"cl(
__kernel void read_lines(__global uint* filler) {
  __global uint* line = filler + 16 * get_global_id(0);
  if (line[0] != line[8]) line[0] = 0;
})cl";
constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kLinesInGroup = 1024;
constexpr std::size_t kAlignment = 4096;  // a multiple of any device's, for sub-buffers
constexpr std::size_t kRoomForAlignment = 256 * kAlignment;

}  // namespace

std::int64_t rotation_bytes(const Device& device, std::int64_t cache_bytes) {
  // A GPU's driver reports too little: NVIDIA's gives the first level, and a phone's omits the system's cache.
  constexpr std::int64_t kForEachComputeUnit = 512 << 10;
  constexpr std::int64_t kLeast = 8 << 20;
  const std::int64_t cache = std::max({cache_bytes, device.compute_units * kForEachComputeUnit, kLeast});
  // Caches do not simply drop their oldest line, so it takes a few times their size.
  return std::min({4 * cache, device.global_memory / 16, device.max_allocation / 2});
}

ColdCache::ColdCache(cl::CommandQueue queue, std::int64_t rotation)
    : queue_(std::move(queue)), lines_((to_size(rotation - 1) / kLineBytes / kLinesInGroup + 1) * kLinesInGroup) {
  const cl::Context context = queue_.getInfo<CL_QUEUE_CONTEXT>();
  filler_ = cl::Buffer(context, CL_MEM_READ_WRITE, lines_ * kLineBytes);
  store_ = cl::Buffer(context, CL_MEM_READ_WRITE, lines_ * kLineBytes + kRoomForAlignment);
  // The store too, or a driver would bring each new part of it over from the host.
  for (const cl::Buffer& buffer : {filler_, store_}) {
    queue_.enqueueFillBuffer(buffer, cl_uint4{{0x9e3779b9, 0x7f4a7c15, 0xf39cc060, 0x5cedc834}}, 0,
                             buffer.getInfo<CL_MEM_SIZE>());
  }
  cl::Program program(context, kReadSource);
  program.build("-cl-std=CL1.2");
  read_ = cl::Kernel(program, "read_lines");
  read_.setArg(0, filler_);
}

std::span<const cl::Buffer> ColdCache::copies_of(const cl::Buffer& rhs, std::size_t count) {
  if (copies_.empty() || copies_.front()() != rhs()) copies_ = {rhs};
  const std::size_t bytes = rhs.getInfo<CL_MEM_SIZE>();
  const std::size_t stride = ((bytes - 1) / kAlignment + 1) * kAlignment;
  if (copies_.size() == 1 && count > 1) queue_.enqueueCopyBuffer(rhs, store_, 0, 0, bytes);
  for (std::size_t done = std::max<std::size_t>(copies_.size() - 1, 1); done < count - 1; done *= 2) {
    queue_.enqueueCopyBuffer(store_, store_, 0, done * stride, std::min(done, count - 1 - done) * stride);
  }
  while (copies_.size() < count) {
    const cl_buffer_region region{(copies_.size() - 1) * stride, bytes};
    copies_.push_back(store_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region));
  }
  return std::span(copies_).first(count);
}

void ColdCache::evict() { queue_.enqueueNDRangeKernel(read_, cl::NullRange, lines_); }

}  // namespace gemmsmith
