// Sets up the library's process-wide state for each GEMM: the queue, the GPU that it takes the device for, and the
// .mlgo file.

#include <arm_compute/core/CL/CLKernelLibrary.h>
#include <arm_compute/core/Version.h>
#include <arm_compute/runtime/CL/CLGEMMHeuristicsHandle.h>
#include <arm_compute/runtime/CL/CLScheduler.h>
#include <arm_compute/runtime/IAllocator.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "worker/acl/driver_hooks.hpp"
#include "worker/acl/library_gemm.hpp"

namespace gemmsmith::acl {
namespace {

namespace arm = arm_compute;

/// The library asks for memory that the host can map. On a Mali that is the only kind, but a discrete GPU would then
/// read B over the bus.
class DeviceAllocator : public arm::IAllocator {
 public:
  void* allocate(std::size_t /*size*/, std::size_t /*alignment*/) override { throw Refused("it wants raw memory"); }
  void free(void* /*memory*/) override {}

  std::unique_ptr<arm::IMemoryRegion> make_region(std::size_t size, std::size_t /*alignment*/) override {
    if (size > UINT32_MAX) throw Refused("it addresses a tensor with 32 bits");
    return std::make_unique<arm::CLBufferMemoryRegion>(CL_MEM_READ_WRITE, size);
  }
};

arm::GPUTarget target_named(const std::string& name) {
  constexpr int kTargetCodes = 0x1000;  // three hexadecimal digits
  for (int code = 0; code < kTargetCodes; ++code) {
    const auto target = static_cast<arm::GPUTarget>(code);
    if (!name.empty() && arm::string_from_target(target) == name) return target;
  }
  throw Refused("it knows no GPU called '" + name + "'");
}

/// The library reads heuristics from a path only.
std::unique_ptr<arm::CLGEMMHeuristicsHandle> heuristics_from(const std::string& mlgo) {
  if (mlgo.empty()) return nullptr;
  auto heuristics = std::make_unique<arm::CLGEMMHeuristicsHandle>();
  const int file = memfd_create("mlgo", MFD_CLOEXEC);
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  std::ofstream(path) << mlgo;
  const bool is_loaded = heuristics->reload_from_file(path);
  close(file);
  if (!is_loaded) throw Refused("it rejects the .mlgo file");
  return heuristics;
}

class LoadedLibrary : public Library {
 public:
  [[nodiscard]] std::string version() const override {
    const std::string build = arm::build_information();  // "arm_compute_version=v24.11 Build options: ..."
    const std::size_t start = build.find("=v") + 2;
    return build.substr(start, build.find(' ') - start);
  }

  [[nodiscard]] std::string target_of(const std::string& device_name) const override {
    return arm::string_from_target(arm::get_target_from_name(device_name));
  }

  std::unique_ptr<Gemm> configure(const GemmRequest& request) override {
    std::unique_ptr<Gemm> gemm;
    with_plugin_errors([&] {
      set_up(request);
      gemm = std::make_unique<LibraryGemm>(request);
    });
    return gemm;
  }

 private:
  void set_up(const GemmRequest& request) {
    DriverHooks& hooks = DriverHooks::get();
    if (request.queue == queue_ && request.target == target_ && request.mlgo == mlgo_) return;
    const arm::GPUTarget target = target_named(request.target);
    heuristics_ = heuristics_from(request.mlgo);
    const cl::CommandQueue queue(request.queue, true);
    const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    if (request.queue != queue_) {
      hooks.adapt_to(device);
      arm::CLKernelLibrary::get().init("", context, device);
      arm::CLTensorAllocator::set_global_allocator(&allocator_);
    }
    arm::CLScheduler::get().init(context, queue, device, nullptr, heuristics_.get());
    arm::CLScheduler::get().set_target(target);
    std::tie(queue_, target_, mlgo_) = std::tie(request.queue, request.target, request.mlgo);
  }

  DeviceAllocator allocator_;
  cl_command_queue queue_ = nullptr;
  std::string target_, mlgo_;
  std::unique_ptr<arm::CLGEMMHeuristicsHandle> heuristics_;
};

}  // namespace
}  // namespace gemmsmith::acl

gemmsmith::acl::Library* gemmsmith_acl_library() {
  static gemmsmith::acl::LoadedLibrary library;
  return &library;
}
