#include "worker/device_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

/// Some bytes of a query's answer that no other device of the machine has.
struct Mark {
  const char* extension;
  cl_device_info query;
  std::size_t size;
  std::size_t first = 0;
};

/// A UUID comes first, since the parts of a partitioned GPU share their place on the bus.
constexpr std::array<Mark, 4> kMarks{{
    {"cl_khr_device_uuid", 0x106A, 16},                 // CL_DEVICE_UUID_KHR
    {"cl_khr_pci_bus_info", 0x410F, 16},                // CL_DEVICE_PCI_BUS_INFO_KHR
    {"cl_amd_device_attribute_query", 0x4037, 24, 21},  // CL_DEVICE_TOPOLOGY_AMD, whose middle is undefined
    {"cl_nv_device_attribute_query", 0x4008, 4},        // CL_DEVICE_PCI_BUS_ID_NV
}};

/// The same in every process, though CUDA_VISIBLE_DEVICES and the like give a device other indices.
std::string hardware_of(const cl::Device& device) {
  const Device description = describe(device);
  if (description.is_cpu()) return "cpu";
  for (const auto& [extension, query, size, first] : kMarks) {
    std::string answer(size, '\0');
    if (description.extensions.contains(extension) &&
        clGetDeviceInfo(device(), query, size, answer.data(), nullptr) == CL_SUCCESS) {
      return digest(answer.substr(first));
    }
  }
  std::size_t twins_before = 0;
  for (const cl::Device& other : all_devices()) {
    if (other() == device()) break;
    twins_before += describe(other).name == description.name ? 1 : 0;
  }
  return digest(fmt::format("{} {}", description.name, twins_before));
}

}  // namespace

bool claim_device(const cl::Device& device) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("gemmsmith-{}.lock", hardware_of(device));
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

}  // namespace gemmsmith
