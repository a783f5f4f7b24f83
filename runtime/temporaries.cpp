#include "runtime/temporaries.hpp"

#include "support/error.hpp"

namespace gemmsmith {
namespace {

cl_channel_type channel_type(Encoding encoding) {
  if (encoding == Encoding::float32) return CL_FLOAT;
  if (encoding == Encoding::float16) return CL_HALF_FLOAT;
  throw Unsupported("an image holds floats or halves");
}

void clear(const cl::CommandQueue& queue, const cl::Memory& buffer, std::size_t bytes, cl_event* done = nullptr) {
  const cl_uchar zero = 0;
  check_status(clEnqueueFillBuffer(queue(), buffer(), &zero, 1, 0, bytes, 0, nullptr, done), "clEnqueueFillBuffer");
}

cl::Memory allocate(const PlannedTemporary& temporary, const cl::CommandQueue& queue, cl_event* cleared = nullptr) {
  if (temporary.bytes == 0) return {};
  const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
  if (temporary.is_image) {
    const cl::ImageFormat format(CL_RGBA, channel_type(temporary.format.encoding));
    return cl::Image2D(context, CL_MEM_READ_WRITE, format, to_size(temporary.pixels_wide),
                       to_size(temporary.pixels_high));
  }
  cl::Memory buffer = cl::Buffer(context, CL_MEM_READ_WRITE, to_size(temporary.bytes));
  if (temporary.is_zeroed) clear(queue, buffer, to_size(temporary.bytes), cleared);
  return buffer;
}

}  // namespace

std::vector<cl::Memory> allocate_packed_rhs(const LaunchPlan& plan, const cl::CommandQueue& queue) {
  std::vector<cl::Memory> memory;
  for (const PlannedTemporary& temporary : plan.temporaries) {
    memory.push_back(plan.is_packed_once(temporary) ? allocate(temporary, queue) : cl::Memory());
  }
  return memory;
}

Temporaries::Temporaries(const LaunchPlan& plan, cl::CommandQueue queue, Scratch scratch)
    : queue_(std::move(queue)), memory_(plan.temporaries.size()) {
  for (std::size_t index = 0; index < memory_.size(); ++index) {
    const PlannedTemporary& temporary = plan.temporaries[index];
    if (temporary.bytes == 0 || plan.is_packed_once(temporary)) continue;
    if (scratch == Scratch::supplied && !temporary.is_image && !temporary.is_zeroed) {
      const std::size_t alignment = queue_.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
      scratch_.push_back({index, (scratch_bytes() + alignment - 1) / alignment * alignment, to_size(temporary.bytes)});
      continue;
    }
    memory_[index] = allocate(temporary, queue_, temporary.is_zeroed ? &clearings_.emplace_back()() : nullptr);
    if (temporary.is_zeroed && !temporary.definition->is_left_zeroed) {
      to_clear_.push_back({index, 0, to_size(temporary.bytes)});
    }
  }
}

void Temporaries::use_scratch(const cl::Buffer& buffer) {
  for (const Part& part : scratch_) {
    if (scratch_.size() == 1) {  // a kernel must not get a buffer together with a part of it
      memory_[part.temporary] = buffer;
      continue;
    }
    // OpenCL has no part of a part.
    const cl::Memory parent = buffer.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>();
    const cl_buffer_region region{buffer.getInfo<CL_MEM_OFFSET>() + part.origin, part.bytes};
    memory_[part.temporary] = cl::Buffer(parent() != nullptr ? parent() : buffer(), true)
                                  .createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }
}

void Temporaries::clear_for_other_sizes() const {
  for (const Part& part : to_clear_) clear(queue_, memory_[part.temporary], part.bytes);
}

}  // namespace gemmsmith
