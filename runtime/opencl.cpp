#include "runtime/opencl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/text.hpp"

namespace gemmsmith {
namespace {

std::string unpadded(const std::string& text) { return std::string(trimmed(text, {" \0", 2})); }

template <cl_device_info Name>
std::int64_t number(const cl::Device& device) {
  return static_cast<std::int64_t>(device.getInfo<Name>());
}

/// A device of OpenCL 3.0 reports "OpenCL C 1.2" unless it has all of 2.0, and lists its versions elsewhere.
std::int64_t newest_opencl_c(const cl::Device& device, const std::string& reported) {
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == 0) return 0;
  constexpr std::string_view kStart = "OpenCL C ";
  const std::string_view number = std::string_view(reported).substr(std::min(kStart.size(), reported.size()));
  const bool is_readable = number.size() >= 3 && is_digit(number[0]) && is_digit(number[2]);
  std::int64_t newest = is_readable ? 100 * (number[0] - '0') + 10 * (number[2] - '0') : 120;

  constexpr cl_device_info kAllVersions = 0x1066;  // CL_DEVICE_OPENCL_C_ALL_VERSIONS, which older devices refuse
  struct NameVersion {
    cl_uint version;  ///< in 10, 10 and 12 bits
    std::array<char, 64> name;
  };
  std::array<NameVersion, 16> versions{};
  clGetDeviceInfo(device(), kAllVersions, sizeof versions, versions.data(), nullptr);
  for (const NameVersion& each : versions) {
    newest = std::max<std::int64_t>(newest, 100 * (each.version >> 22) + 10 * (each.version >> 12 & 1023));
  }
  return newest;
}

}  // namespace

std::string describe(const cl::Error& error) {
  static const std::map<cl_int, std::string_view> names{
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
      {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"},
      {CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"},
      {CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE"},
      {CL_INVALID_DEVICE, "CL_INVALID_DEVICE"},
      {CL_INVALID_CONTEXT, "CL_INVALID_CONTEXT"},
      {CL_INVALID_EVENT_WAIT_LIST, "CL_INVALID_EVENT_WAIT_LIST"},
      {CL_INVALID_COMMAND_QUEUE, "CL_INVALID_COMMAND_QUEUE"},
      {CL_INVALID_MEM_OBJECT, "CL_INVALID_MEM_OBJECT"},
      {CL_INVALID_KERNEL_NAME, "CL_INVALID_KERNEL_NAME"},
      {CL_INVALID_ARG_VALUE, "CL_INVALID_ARG_VALUE"},
      {CL_INVALID_ARG_SIZE, "CL_INVALID_ARG_SIZE"},
      {CL_INVALID_WORK_GROUP_SIZE, "CL_INVALID_WORK_GROUP_SIZE"},
      {CL_INVALID_WORK_ITEM_SIZE, "CL_INVALID_WORK_ITEM_SIZE"},
      {CL_INVALID_GLOBAL_WORK_SIZE, "CL_INVALID_GLOBAL_WORK_SIZE"},
      {CL_INVALID_BUFFER_SIZE, "CL_INVALID_BUFFER_SIZE"}};
  const auto known = names.find(error.err());
  return known != names.end() ? fmt::format("{} failed with {}", error.what(), known->second)
                              : fmt::format("{} failed with OpenCL error {}", error.what(), error.err());
}

std::vector<cl::Device> all_devices() {
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(0, nullptr, &platform_count) != CL_SUCCESS || platform_count == 0) return {};
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    // A driver that is installed but has no hardware must not hide the others.
    cl_uint count = 0;
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

Device describe(const cl::Device& device) {
  Device result{.vendor = unpadded(device.getInfo<CL_DEVICE_VENDOR>()),
                .name = unpadded(device.getInfo<CL_DEVICE_NAME>()),
                .driver = unpadded(device.getInfo<CL_DRIVER_VERSION>()),
                .compute_units = number<CL_DEVICE_MAX_COMPUTE_UNITS>(device),
                .platform = unpadded(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
                .type = "other",
                .max_work_group_size = number<CL_DEVICE_MAX_WORK_GROUP_SIZE>(device),
                .local_memory = number<CL_DEVICE_LOCAL_MEM_SIZE>(device),
                .global_memory = number<CL_DEVICE_GLOBAL_MEM_SIZE>(device),
                .max_allocation = number<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device),
                .vector_width = number<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(device)};
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  if ((type & CL_DEVICE_TYPE_CPU) != 0) result.type = "cpu";
  if ((type & CL_DEVICE_TYPE_GPU) != 0) result.type = "gpu";

  const auto sizes = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    result.max_work_item_sizes[axis] = static_cast<std::int64_t>(sizes.at(axis));
  }
  if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != 0) {
    result.image_max_width = number<CL_DEVICE_IMAGE2D_MAX_WIDTH>(device);
    result.image_max_height = number<CL_DEVICE_IMAGE2D_MAX_HEIGHT>(device);
  }
  const std::string extensions = unpadded(device.getInfo<CL_DEVICE_EXTENSIONS>());
  for (const std::string_view name : split(extensions, " \t\n")) result.extensions.emplace(name);
  result.half_arithmetic = result.extensions.contains("cl_khr_fp16");
  if (result.extensions.contains("cl_nv_device_attribute_query")) {
    result.nvidia_sm = 10 * number<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) +
                       number<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>(device);
  }
  result.version = unpadded(device.getInfo<CL_DEVICE_VERSION>());
  result.c_version = unpadded(device.getInfo<CL_DEVICE_OPENCL_C_VERSION>());
  result.opencl_c = newest_opencl_c(device, result.c_version);
  result.has_long = unpadded(device.getInfo<CL_DEVICE_PROFILE>()) != "EMBEDDED_PROFILE" ||
                    result.extensions.contains("cles_khr_int64");
  cl_bool is_unified = CL_FALSE;  // a driver of 2.0 or later need not answer
  clGetDeviceInfo(device(), CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified, &is_unified, nullptr);
  result.shares_host_memory = result.is_cpu() || is_unified != CL_FALSE;
#ifdef __x86_64__
  result.cpu_vnni = result.is_cpu() && is_unified != CL_FALSE && __builtin_cpu_supports("avx512vnni") != 0;
#endif
  complete_identity(result);
  return result;
}

bool compiles_half_arithmetic(const cl::Context& context) {
  const cl::Program probe(context,
                          "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                          "__kernel void probe(__global half4* x) { x[0] += x[1] * (half)2; }\n");
  return clBuildProgram(probe(), 0, nullptr, "-cl-std=CL1.2", nullptr, nullptr) == CL_SUCCESS;
}

}  // namespace gemmsmith
