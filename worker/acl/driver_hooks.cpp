#include "worker/acl/driver_hooks.hpp"

#include <arm_compute/core/CL/CLKernelLibrary.h>

#include <cstring>
#include <utility>

namespace gemmsmith::acl {
namespace {

// The library refuses a device on which the work-groups must divide the grid, although its kernels do not care. So
// such a device is said to have this extension, and the driver chooses the work-groups that would not divide.
constexpr std::string_view kPartialGroupsExtension = " cl_arm_non_uniform_work_group_size";
constexpr std::string_view kPartialGroupsOption = "-cl-arm-non-uniform-work-group-size";

bool divides(const std::size_t* local, const std::size_t* global, cl_uint axes) {
  for (cl_uint axis = 0; axis < axes; ++axis) {
    if (global[axis] % local[axis] != 0) return false;
  }
  return true;
}

}  // namespace

DriverHooks& DriverHooks::get() {
  static auto* const hooks = new DriverHooks;  // never destroyed, since the driver may be gone by then
  return *hooks;
}

DriverHooks::DriverHooks() {
  arm_compute::CLSymbols& symbols = arm_compute::CLSymbols::get();
  // The library's own list lacks the name that a system without development files has.
  if (!symbols.load({"libOpenCL.so.1"}) && !symbols.load({"libOpenCL.so", "libGLES_mali.so", "libmali.so"})) {
    throw Refused("it cannot load OpenCL");
  }
  hook_builds(symbols);
  hook_work_groups(symbols);
}

void DriverHooks::hook_builds(arm_compute::CLSymbols& symbols) {
  symbols.clBuildProgram_ptr = [this](cl_program program, cl_uint, const cl_device_id*, const char* given, auto,
                                      void*) {
    std::string options = given;
    const std::size_t at = options.find(kPartialGroupsOption);
    if (needs_whole_work_groups_ && at != std::string::npos) options.erase(at, kPartialGroupsOption.size());
    programs_[program] = {options};
    return CL_SUCCESS;
  };
  symbols.clGetProgramBuildInfo_ptr = [](cl_program, cl_device_id, cl_program_build_info, std::size_t, void* value,
                                         std::size_t* size) {
    // The bindings read the log after every build, and that of a program that was never built need not exist.
    if (value != nullptr) *static_cast<char*>(value) = '\0';
    if (size != nullptr) *size = 1;
    return CL_SUCCESS;
  };
  symbols.clCreateKernel_ptr = [this, create = symbols.clCreateKernel_ptr](cl_program handle, const char* name,
                                                                           cl_int* status) {
    Program& program = programs_.at(handle);
    if (program.built() == nullptr) {
      program.built = (*compiler_)(cl::Program(handle, true).getInfo<CL_PROGRAM_SOURCE>(), program.options);
    }
    kernels_.push_back({name, program.options});
    return create(program.built(), name, status);
  };
}

void DriverHooks::hook_work_groups(arm_compute::CLSymbols& symbols) {
  symbols.clGetDeviceInfo_ptr = [this, ask = symbols.clGetDeviceInfo_ptr](cl_device_id device, cl_device_info name,
                                                                          std::size_t room, void* value,
                                                                          std::size_t* size) {
    const cl_int status = ask(device, name, room, value, size);
    if (status != CL_SUCCESS || name != CL_DEVICE_EXTENSIONS || !needs_whole_work_groups_) return status;
    if (size != nullptr) *size += kPartialGroupsExtension.size();
    if (auto* text = static_cast<char*>(value)) {
      const std::size_t length = std::strlen(text);
      text[length + kPartialGroupsExtension.copy(text + length, room - length - 1)] = '\0';
    }
    return status;
  };
  symbols.clEnqueueNDRangeKernel_ptr = [this, enqueue = symbols.clEnqueueNDRangeKernel_ptr](
                                           cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                           const std::size_t* offset, const std::size_t* global,
                                           const std::size_t* local, cl_uint waits, const cl_event* events, cl_event*) {
    if (needs_whole_work_groups_ && local != nullptr && !divides(local, global, axes)) local = nullptr;
    if (done_ != nullptr && *done_ != nullptr) clReleaseEvent(std::exchange(*done_, nullptr));
    return enqueue(queue, kernel, axes, offset, global, local, waits, events, done_);
  };
}

void DriverHooks::adapt_to(const cl::Device& device) {
  needs_whole_work_groups_ = false;
  needs_whole_work_groups_ = !std::get<bool>(arm_compute::CLDevice(device).is_non_uniform_workgroup_supported());
}

std::vector<BuiltKernel> DriverHooks::record_kernels(const Compiler& compiler, const std::function<void()>& configure) {
  constexpr std::size_t kMostPrograms = 32;  // each holds a megabyte of source
  if (programs_.size() > kMostPrograms) {
    arm_compute::CLKernelLibrary::get().clear_programs_cache();
    programs_.clear();
  }
  compiler_ = &compiler;
  kernels_.clear();
  configure();
  return kernels_;
}

void DriverHooks::with_event(cl_event* done, const std::function<void()>& launch) {
  done_ = done;
  try {
    launch();
  } catch (...) {
    done_ = nullptr;
    throw;
  }
  done_ = nullptr;
}

}  // namespace gemmsmith::acl
