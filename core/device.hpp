// A device as plain data, so that planning, fitting and tests need no OpenCL.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "support/json.hpp"

namespace gemmsmith {

/// A size in work items along x, y and z.
using Extent = std::array<std::int64_t, 3>;

/// The defaults are the least that we assume of a device that we know nothing about.
struct Device {
  // These four identify a device: timings are comparable only when all are equal. See `complete_identity`.
  std::string vendor = {};
  std::string name = {};
  std::string driver = {};
  std::int64_t compute_units = 1;

  std::string platform = {};
  std::string type = "gpu";  ///< "gpu", "cpu" or "other"
  std::int64_t max_work_group_size = 64;
  Extent max_work_item_sizes = {64, 64, 64};
  std::int64_t local_memory = 16384;  ///< bytes, like the next two
  std::int64_t global_memory = std::int64_t{1} << 30;
  std::int64_t max_allocation = std::int64_t{1} << 28;
  std::int64_t image_max_width = 0;  ///< pixels; 0 without images
  std::int64_t image_max_height = 0;
  std::int64_t vector_width = 1;  ///< floats in a native vector
  std::int64_t nvidia_sm = 0;     ///< NVIDIA's compute capability times ten; 0 for other vendors
  bool half_arithmetic = false;
  std::set<std::string> extensions = {};

  std::string reported_name = {};  ///< CL_DEVICE_NAME, if `name` adds to it
  std::string version = {};        ///< CL_DEVICE_VERSION
  std::string c_version = {};      ///< CL_DEVICE_OPENCL_C_VERSION
  std::int64_t opencl_c = 120;     ///< the newest version that it compiles, times 100
  bool has_long = true;            ///< the embedded profile need not
  bool shares_host_memory = false;
  bool cpu_vnni = false;  ///< a CPU with AVX-512's dot products of bytes

  [[nodiscard]] bool is_cpu() const { return type == "cpu"; }
  [[nodiscard]] bool is_same_as(const Device& other) const {
    return vendor == other.vendor && name == other.name && driver == other.driver &&
           compute_units == other.compute_units;
  }
};

/// Some drivers keep a part of a device's identity in its version strings, and this adds that part. Many Adrenos share
/// one name, which gains the chip. A Mali's driver version is only that of OpenCL, and gains the release.
/// The name is then `without_versions`.
void complete_identity(Device& device);

/// Mesa puts the versions of LLVM and Linux into a name. This has "...)" in their place, so that an update does not
/// make another device of it. Any other name stays as it is.
std::string without_versions(std::string_view name);

/// Whether it is a name that many chips share.
bool omits_chip(std::string_view name);

/// Why none of our kernels can run on the device, if that is so.
std::optional<std::string> missing_feature(const Device& device);

void to_json(Json& json, const Device& device);
void from_json(const Json& json, Device& device);
/// For a description from a file. Throws an InputError.
Device parse_device(const Json& json);

}  // namespace gemmsmith
