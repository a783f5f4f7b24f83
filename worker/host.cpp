#include "worker/host.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include <sys/mman.h>
#include "core/problem.hpp"
#include "gemmsmith/runtime.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPoclCache = "POCL_CACHE_DIR";

/// The same in every process, though CUDA_VISIBLE_DEVICES and the like give a device other indices.
std::string hardware_of(const cl::Device& device) {
  const Device description = describe(device);
  if (description.is_cpu()) return "cpu";
  if (description.extensions.contains("cl_khr_device_uuid")) {
    std::array<char, CL_UUID_SIZE_KHR> uuid{};
    check_status(clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, uuid.size(), uuid.data(), nullptr), "clGetDeviceInfo");
    return digest({uuid.data(), uuid.size()});
  }
  std::size_t twins_before = 0;
  for (const cl::Device& other : all_devices()) {
    if (other() == device()) break;
    twins_before += describe(other).name == description.name ? 1 : 0;
  }
  return digest(fmt::format("{} {}", description.name, twins_before));
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t usable;
  return sched_getaffinity(0, sizeof usable, &usable) == 0 ? to_size(CPU_COUNT(&usable)) : 1;
}

bool host_can_allocate(std::int64_t bytes) {
  void* memory = mmap(nullptr, to_size(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED && munmap(memory, to_size(bytes)) == 0;
}

bool claim_device(const cl::Device& device) {
  const fs::path path = fs::temp_directory_path() / fmt::format("gemmsmith-{}.lock", hardware_of(device));
  // All users share the file. In /tmp, O_CREAT is refused on another user's, and so is tried second.
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW;
  constexpr mode_t kReadableByAll = 0444;
  int lock = open(path.c_str(), kFlags);
  if (lock < 0) lock = open(path.c_str(), kFlags | O_CREAT, kReadableByAll);
  if (lock >= 0) fchmod(lock, kReadableByAll);
  if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) {
    throw Failure("cannot lock {}: {}; set TMPDIR to another folder", path.string(),
                  std::generic_category().message(errno));
  }
  close(lock);
  return false;
}

void place_driver_cache() {
  const char* given = std::getenv(kPoclCache);
  const fs::path parent = given != nullptr ? given : runtime::default_cache_folder();
  if (!parent.empty()) setenv(kPoclCache, (parent / "gemmsmith-pocl").c_str(), 1);
}

void bypass_driver_cache() { setenv("POCL_KERNEL_CACHE", "0", 1); }

void clear_driver_cache() {
  const char* folder = std::getenv(kPoclCache);
  if (folder == nullptr) return;
  // The folder itself stays, for the workers that are using it.
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) fs::remove_all(entry.path(), ignored);
}

}  // namespace gemmsmith
