// With GEMMSMITH_LOAD_OPENCL, the driver is loaded at run time and not linked. Android has no ICD loader, and on many
// phones libOpenCL.so is really another library, whose own name a linker would record.
//
// The calls are redirected by macros, so that no function of OpenCL is defined beside an application's own loader.
// One that is missing from the list fails to link.
#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/shared_library.hpp"

namespace gemmsmith {

/// Throws Unsupported if there is none.
inline const SharedLibrary& opencl_library() {
  static const SharedLibrary library = [] {
    if (const char* named = std::getenv("GEMMSMITH_OPENCL_LIBRARY"); named != nullptr && *named != '\0') {
      return SharedLibrary{named};
    }
    // An app can load only by name, and only what its manifest lists. A shell can load by path too.
    return SharedLibrary{"libOpenCL.so",
                         "libOpenCL.so.1",
                         "libGLES_mali.so",
                         "libmali.so",
                         "libPVROCL.so",
                         "/vendor/lib64/libOpenCL.so",
                         "/vendor/lib64/egl/libGLES_mali.so",
                         "/system/vendor/lib64/libOpenCL.so"};
  }();
  return library;
}

template <std::size_t Size>
struct FunctionName {
  constexpr FunctionName(const char (&name)[Size]) { std::copy_n(name, Size, text.begin()); }  // NOLINT(*-c-arrays)
  std::array<char, Size> text{};
};

template <FunctionName Name, typename Signature>
struct Loaded;

template <FunctionName Name, typename Result, typename... Arguments>
struct Loaded<Name, Result(Arguments...)> {
  static Result call(Arguments... arguments) {
    static auto* const function = opencl_library().function<Result(Arguments...)>(Name.text.data());
    return function(arguments...);
  }
};

}  // namespace gemmsmith

#define GEMMSMITH_LOADED(name) gemmsmith::Loaded<#name, decltype(name)>::call

#define clBuildProgram GEMMSMITH_LOADED(clBuildProgram)
#define clCreateBuffer GEMMSMITH_LOADED(clCreateBuffer)
#define clCreateCommandQueue GEMMSMITH_LOADED(clCreateCommandQueue)
#define clCreateContext GEMMSMITH_LOADED(clCreateContext)
#define clCreateImage GEMMSMITH_LOADED(clCreateImage)
#define clCreateKernel GEMMSMITH_LOADED(clCreateKernel)
#define clCreateProgramWithBinary GEMMSMITH_LOADED(clCreateProgramWithBinary)
#define clCreateProgramWithSource GEMMSMITH_LOADED(clCreateProgramWithSource)
#define clCreateSubBuffer GEMMSMITH_LOADED(clCreateSubBuffer)
#define clCreateUserEvent GEMMSMITH_LOADED(clCreateUserEvent)
#define clEnqueueBarrierWithWaitList GEMMSMITH_LOADED(clEnqueueBarrierWithWaitList)
#define clEnqueueCopyBuffer GEMMSMITH_LOADED(clEnqueueCopyBuffer)
#define clEnqueueCopyBufferRect GEMMSMITH_LOADED(clEnqueueCopyBufferRect)
#define clEnqueueFillBuffer GEMMSMITH_LOADED(clEnqueueFillBuffer)
#define clEnqueueMarkerWithWaitList GEMMSMITH_LOADED(clEnqueueMarkerWithWaitList)
#define clEnqueueNDRangeKernel GEMMSMITH_LOADED(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer GEMMSMITH_LOADED(clEnqueueReadBuffer)
#define clEnqueueWriteBuffer GEMMSMITH_LOADED(clEnqueueWriteBuffer)
#define clFinish GEMMSMITH_LOADED(clFinish)
#define clFlush GEMMSMITH_LOADED(clFlush)
#define clGetCommandQueueInfo GEMMSMITH_LOADED(clGetCommandQueueInfo)
#define clGetDeviceIDs GEMMSMITH_LOADED(clGetDeviceIDs)
#define clGetDeviceInfo GEMMSMITH_LOADED(clGetDeviceInfo)
#define clGetEventInfo GEMMSMITH_LOADED(clGetEventInfo)
#define clGetEventProfilingInfo GEMMSMITH_LOADED(clGetEventProfilingInfo)
#define clGetKernelInfo GEMMSMITH_LOADED(clGetKernelInfo)
#define clGetKernelWorkGroupInfo GEMMSMITH_LOADED(clGetKernelWorkGroupInfo)
#define clGetMemObjectInfo GEMMSMITH_LOADED(clGetMemObjectInfo)
#define clGetPlatformIDs GEMMSMITH_LOADED(clGetPlatformIDs)
#define clGetPlatformInfo GEMMSMITH_LOADED(clGetPlatformInfo)
#define clGetProgramBuildInfo GEMMSMITH_LOADED(clGetProgramBuildInfo)
#define clGetProgramInfo GEMMSMITH_LOADED(clGetProgramInfo)
#define clReleaseCommandQueue GEMMSMITH_LOADED(clReleaseCommandQueue)
#define clReleaseContext GEMMSMITH_LOADED(clReleaseContext)
#define clReleaseDevice GEMMSMITH_LOADED(clReleaseDevice)
#define clReleaseEvent GEMMSMITH_LOADED(clReleaseEvent)
#define clReleaseKernel GEMMSMITH_LOADED(clReleaseKernel)
#define clReleaseMemObject GEMMSMITH_LOADED(clReleaseMemObject)
#define clReleaseProgram GEMMSMITH_LOADED(clReleaseProgram)
#define clRetainCommandQueue GEMMSMITH_LOADED(clRetainCommandQueue)
#define clRetainContext GEMMSMITH_LOADED(clRetainContext)
#define clRetainDevice GEMMSMITH_LOADED(clRetainDevice)
#define clRetainEvent GEMMSMITH_LOADED(clRetainEvent)
#define clRetainKernel GEMMSMITH_LOADED(clRetainKernel)
#define clRetainMemObject GEMMSMITH_LOADED(clRetainMemObject)
#define clRetainProgram GEMMSMITH_LOADED(clRetainProgram)
#define clSetEventCallback GEMMSMITH_LOADED(clSetEventCallback)
#define clSetKernelArg GEMMSMITH_LOADED(clSetKernelArg)
#define clSetUserEventStatus GEMMSMITH_LOADED(clSetUserEventStatus)
#define clWaitForEvents GEMMSMITH_LOADED(clWaitForEvents)
