// The device memory that a plan's launches hand to each other.
#pragma once

#include <vector>

#include "kernels/launch_plan.hpp"
#include "runtime/opencl.hpp"

namespace gemmsmith {

/// Who allocates the temporaries that hold nothing between calls. Images and zeroed buffers are never among those.
enum class Scratch { own, supplied };

/// In the plan's places, and null for those that are not a part of the packed weights.
std::vector<cl::Memory> allocate_packed_rhs(const LaunchPlan& plan, const cl::CommandQueue& queue);

/// The rest.
class Temporaries {
 public:
  Temporaries(const LaunchPlan& plan, cl::CommandQueue queue, Scratch scratch);

  [[nodiscard]] const cl::Memory& operator[](std::size_t index) const { return memory_[index]; }

  /// What has to be supplied.
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_.empty() ? 0 : scratch_.back().end(); }
  void use_scratch(const cl::Buffer& buffer);

  /// The events with which the zeroed buffers got their zeros.
  [[nodiscard]] const std::vector<cl::Event>& clearings() const { return clearings_; }
  /// A zeroed buffer is left fit only for the same sizes, unless its family says otherwise.
  void clear_for_other_sizes() const;

 private:
  struct Part {
    std::size_t temporary, origin, bytes;
    [[nodiscard]] std::size_t end() const { return origin + bytes; }
  };

  cl::CommandQueue queue_;
  std::vector<cl::Memory> memory_;
  std::vector<cl::Event> clearings_;
  std::vector<Part> scratch_, to_clear_;
};

}  // namespace gemmsmith
