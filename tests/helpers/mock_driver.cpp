// Loaded with LD_PRELOAD, it makes the real driver answer as another would. The environment says how:
//
//   MOCK_TEXT_<query>, MOCK_NUMBER_<query>   the answer to a query of clGetDeviceInfo, named in hexadecimal
//   MOCK_REJECT    a build fails if its options have this text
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

namespace {

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

const char* setting(const char* kind, cl_device_info query) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "MOCK_%s_%X", kind, query);
  return std::getenv(name.data());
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
  if (const char* path = std::getenv("MOCK_BUILDS")) {
    std::FILE* log = std::fopen(path, "a");
    std::fprintf(log, "%s\n", given);
    std::fclose(log);
  }
  const char* rejected = std::getenv("MOCK_REJECT");
  if (rejected != nullptr && std::strstr(given, rejected) != nullptr) options = "-Dvoid=@";
  return next<decltype(clBuildProgram)>("clBuildProgram")(program, count, devices, options, notify, data);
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
