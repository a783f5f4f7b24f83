#include "worker/host.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/problem.hpp"
#include "gemmsmith/runtime.hpp"
#include "runtime/cache_folder.hpp"

namespace gemmsmith {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPoclCache = "POCL_CACHE_DIR";

/// What the kernel reckons that it can give without swapping, in bytes.
std::int64_t available_memory() {
  std::ifstream lines("/proc/meminfo");
  std::int64_t kib = 0;
  for (std::string word; lines >> word;) {
    if (word == "MemAvailable:" && lines >> kib) return kib * 1024;
  }
  return INT64_MAX;
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t usable;
  return sched_getaffinity(0, sizeof usable, &usable) == 0 ? to_size(CPU_COUNT(&usable)) : 1;
}

bool host_can_allocate(std::int64_t bytes) {
  if (bytes > available_memory()) return false;
  void* memory = mmap(nullptr, to_size(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED && munmap(memory, to_size(bytes)) == 0;
}

void place_driver_cache() {
  const char* given = std::getenv(kPoclCache);
  const fs::path parent = given != nullptr ? given : runtime::default_cache_folder();
  if (!parent.empty()) setenv(kPoclCache, (parent / kPoclFolder).c_str(), 1);
}

void trim_driver_cache() {
  if (const char* folder = std::getenv(kPoclCache)) CacheFolder(fs::path(folder).parent_path()).trim();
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
