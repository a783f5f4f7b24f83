// Loaded with LD_PRELOAD, it makes the real driver answer as another would. The environment says how:
//
//   MOCK_TEXT_<query>, MOCK_NUMBER_<query>   the answer to a query of clGetDeviceInfo, named in hexadecimal
//   MOCK_REJECT    a build fails if its options have this text
//   MOCK_UNBUILDABLE  a build fails if its source has this text
//   MOCK_WRONG     a launch of a kernel whose name has this text reports success, and covers only one work-group
//   MOCK_REFUSED   such a launch fails with CL_OUT_OF_RESOURCES, or with the status MOCK_STATUS
//   MOCK_FROM_ITEMS  only a launch of at least so many work items is refused
//   MOCK_LAUNCHES  a file that gets the name of each kernel that is launched
//   MOCK_BUILDS    a file that gets the options of each build
//   MOCK_NO_LOCKS  locking a file fails with this error number

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

/// Python loads OpenCL where RTLD_NEXT does not look.
template <typename Function>
Function* next(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<Function*>(found != nullptr ? found : dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), name));
}

const char* setting(const char* kind, cl_device_info query) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "MOCK_%s_%X", kind, query);
  return std::getenv(name.data());
}

bool has_text_of(const char* variable, const std::string& text) {
  const char* wanted = std::getenv(variable);
  return wanted != nullptr && text.find(wanted) != std::string::npos;
}

long number_in(const char* variable, long usual) {
  const char* digits = std::getenv(variable);
  return digits != nullptr ? std::atol(digits) : usual;
}

void log_to(const char* variable, const char* line) {
  const char* path = std::getenv(variable);
  if (path == nullptr) return;
  std::FILE* log = std::fopen(path, "a");
  std::fprintf(log, "%s\n", line);
  std::fclose(log);
}

template <typename Query, typename Object>
std::string text_from(const char* function, Object object, cl_uint what) {
  std::size_t size = 0;
  next<Query>(function)(object, what, 0, nullptr, &size);
  std::string text(size, '\0');
  next<Query>(function)(object, what, size, text.data(), nullptr);
  return text;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): as in the headers
extern "C" {

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* answer, size_t* size) {
  if (const char* text = setting("TEXT", query)) {
    if (size != nullptr) *size = std::strlen(text) + 1;
    if (answer != nullptr) std::strncpy(static_cast<char*>(answer), text, room);
    return CL_SUCCESS;
  }
  if (const char* digits = setting("NUMBER", query)) {
    const unsigned long long number = std::strtoull(digits, nullptr, 0);
    std::memset(answer, 0, room);
    std::memcpy(answer, &number, room < sizeof number ? room : sizeof number);
    return CL_SUCCESS;
  }
  return next<decltype(clGetDeviceInfo)>("clGetDeviceInfo")(device, query, room, answer, size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  const char* given = options != nullptr ? options : "";
  log_to("MOCK_BUILDS", given);
  if (has_text_of("MOCK_REJECT", given) ||
      has_text_of("MOCK_UNBUILDABLE",
                  text_from<decltype(clGetProgramInfo)>("clGetProgramInfo", program, CL_PROGRAM_SOURCE))) {
    options = "-Dvoid=@";
  }
  return next<decltype(clBuildProgram)>("clBuildProgram")(program, count, devices, options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint wait_count, const cl_event* wait_for,
                              cl_event* done) {
  const std::string name = text_from<decltype(clGetKernelInfo)>("clGetKernelInfo", kernel, CL_KERNEL_FUNCTION_NAME);
  log_to("MOCK_LAUNCHES", name.c_str());
  long items = 1;
  for (cl_uint axis = 0; axis < axes; ++axis) items *= static_cast<long>(global[axis]);
  if (has_text_of("MOCK_REFUSED", name) && items >= number_in("MOCK_FROM_ITEMS", 0)) {
    return static_cast<cl_int>(number_in("MOCK_STATUS", CL_OUT_OF_RESOURCES));
  }
  if (local != nullptr && has_text_of("MOCK_WRONG", name)) global = local;
  return next<decltype(clEnqueueNDRangeKernel)>("clEnqueueNDRangeKernel")(queue, kernel, axes, offset, global, local,
                                                                          wait_count, wait_for, done);
}

int fcntl(int file, int command, ...) {
  std::va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const char* error = std::getenv("MOCK_NO_LOCKS");
  if (error == nullptr || (command != F_SETLK && command != F_GETLK)) {
    return next<decltype(fcntl)>("fcntl")(file, command, argument);
  }
  errno = std::atoi(error);
  return -1;
}

int fcntl64(int file, int command, ...) __attribute__((alias("fcntl")));
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
