#include "runtime/verify/self_check.hpp"

#include <fmt/format.h>

#include <array>
#include <random>

namespace gemmsmith {

Fault run_known_good_kernel(const cl::Context& context, const cl::CommandQueue& queue) {
  // A new number each time, so that no cache can hide a broken compiler, nor old memory a launch that did nothing.
  const cl_uint first = std::random_device()();
  const cl::Program program(
      context,
      fmt::format("__kernel void count(__global uint* x) {{ x[get_global_id(0)] = {}U + get_global_id(0); }}", first));
  program.build("");  // without options, so that any version of OpenCL takes it
  std::array<cl_uint, 256> counted{};
  const cl::Buffer buffer(context, CL_MEM_WRITE_ONLY, sizeof counted);
  cl::Kernel kernel(program, "count");
  kernel.setArg(0, buffer);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, counted.size());
  queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof counted, counted.data());
  for (cl_uint i = 0; i < counted.size(); ++i) {
    if (counted[i] != first + i) return fmt::format("element {} is wrong", i);
  }
  return std::nullopt;
}

}  // namespace gemmsmith
