#include "runtime/opencl.hpp"

#include <fmt/format.h>

#include <iterator>
#include <map>
#include <sstream>

namespace gemmsmith {
namespace {

std::string trimmed(const std::string& text) {
  constexpr std::string_view kPadding(" \0", 2);
  const std::size_t first = text.find_first_not_of(kPadding);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kPadding) + 1 - first);
}

template <cl_device_info Name>
std::int64_t number(const cl::Device& device) {
  return static_cast<std::int64_t>(device.getInfo<Name>());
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
  Device result{.vendor = trimmed(device.getInfo<CL_DEVICE_VENDOR>()),
                .name = trimmed(device.getInfo<CL_DEVICE_NAME>()),
                .driver = trimmed(device.getInfo<CL_DRIVER_VERSION>()),
                .compute_units = number<CL_DEVICE_MAX_COMPUTE_UNITS>(device),
                .platform = trimmed(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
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
  std::istringstream extensions(trimmed(device.getInfo<CL_DEVICE_EXTENSIONS>()));
  result.extensions = {std::istream_iterator<std::string>(extensions), {}};
  result.half_arithmetic = result.extensions.contains("cl_khr_fp16");
  if (result.extensions.contains("cl_nv_device_attribute_query")) {
    result.nvidia_sm = 10 * number<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) +
                       number<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>(device);
  }
  return result;
}

bool compiles_half_arithmetic(const cl::Context& context) {
  const cl::Program probe(context,
                          "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                          "__kernel void probe(__global half4* x) { x[0] += x[1] * (half)2; }\n");
  return clBuildProgram(probe(), 0, nullptr, "-cl-std=CL1.2", nullptr, nullptr) == CL_SUCCESS;
}

}  // namespace gemmsmith
