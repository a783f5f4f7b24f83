#include "worker/cubin.hpp"

#include "support/shared_library.hpp"

namespace gemmsmith {
namespace {

/// Calls a function of the CUDA driver's API, whose parameters have the types of these arguments.
template <typename... Arguments>
void call_cuda(const char* name, Arguments... arguments) {
  static const SharedLibrary driver{"libcuda.so.1"};
  if (driver.function<int(Arguments...)>(name)(arguments...) != 0) throw Unsupported("{} failed", name);
}

/// The linker assembles for the device of this thread's context.
void use_device_with(std::int64_t sm) {
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  call_cuda("cuInit", 0U);
  for (int device = 0;; ++device) {
    int major = 0;
    int minor = 0;
    call_cuda("cuDeviceGetAttribute", &major, kMajor, device);  // which throws after the last
    call_cuda("cuDeviceGetAttribute", &minor, kMinor, device);
    if (10 * major + minor != sm) continue;
    void* context = nullptr;
    call_cuda("cuDevicePrimaryCtxRetain", &context, device);
    return call_cuda("cuCtxSetCurrent", context);
  }
}

}  // namespace

std::optional<std::string> cubin_of(const std::string& ptx, std::int64_t sm) try {
  constexpr int kPtxInput = 1;
  void* const no_options = nullptr;
  use_device_with(sm);
  void* linker = nullptr;
  call_cuda("cuLinkCreate_v2", 0U, no_options, no_options, &linker);
  call_cuda("cuLinkAddData_v2", linker, kPtxInput, ptx.c_str(), ptx.size() + 1, "program", 0U, no_options, no_options);
  char* bytes = nullptr;
  std::size_t size = 0;
  call_cuda("cuLinkComplete", linker, &bytes, &size);
  std::string cubin(bytes, size);
  call_cuda("cuLinkDestroy", linker);
  return cubin;
} catch (const Unsupported&) {
  return std::nullopt;
}

}  // namespace gemmsmith
