// The one place that includes OpenCL, so that every file sees the same version and error handling.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#ifdef GEMMSMITH_LOAD_OPENCL
#include "runtime/opencl_loader.hpp"
// The bindings are inline functions, which must not be merged with those of an application that links the driver.
#define cl gemmsmith_cl  // NOLINT(readability-identifier-naming)
#endif

#include <CL/opencl.hpp>
#include <string>
#include <vector>

#include "core/device.hpp"

namespace gemmsmith {

/// Such as "clEnqueueNDRangeKernel failed with CL_OUT_OF_RESOURCES".
std::string describe(const cl::Error& error);

inline bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

/// Whether it is about a queue, a buffer or an event that the caller gave, so that no other kernel would do better.
inline bool is_callers_fault(cl_int status) {
  return status == CL_INVALID_CONTEXT || status == CL_INVALID_COMMAND_QUEUE || status == CL_INVALID_MEM_OBJECT ||
         status == CL_INVALID_EVENT_WAIT_LIST || status == CL_INVALID_EVENT ||
         status == CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

/// For the calls that opencl.hpp would allocate for.
inline void check_status(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw cl::Error(status, call);
}

/// The devices of all platforms; none if there is no driver.
std::vector<cl::Device> all_devices();

/// What the driver reports. `half_arithmetic` follows the extension list; see `compiles_half_arithmetic`.
Device describe(const cl::Device& device);

/// Some drivers compile half arithmetic without advertising it.
bool compiles_half_arithmetic(const cl::Context& context);

}  // namespace gemmsmith
