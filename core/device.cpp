#include "core/device.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/json_field.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kAdreno = "Adreno(TM)";

template <typename MaybeConstDevice, typename Visit>
void for_each_member(MaybeConstDevice& device, Visit visit) {
  visit("vendor", device.vendor);
  visit("name", device.name);
  visit("driver", device.driver);
  visit("compute_units", device.compute_units);
  visit("platform", device.platform);
  visit("type", device.type);
  visit("max_work_group_size", device.max_work_group_size);
  visit("max_work_item_sizes", device.max_work_item_sizes);
  visit("local_memory", device.local_memory);
  visit("global_memory", device.global_memory);
  visit("max_allocation", device.max_allocation);
  visit("image_max_width", device.image_max_width);
  visit("image_max_height", device.image_max_height);
  visit("vector_width", device.vector_width);
  visit("nvidia_sm", device.nvidia_sm);
  visit("half_arithmetic", device.half_arithmetic);
  visit("extensions", device.extensions);
  visit("reported_name", device.reported_name);
  visit("version", device.version);
  visit("c_version", device.c_version);
  visit("opencl_c", device.opencl_c);
  visit("has_long", device.has_long);
  visit("shares_host_memory", device.shares_host_memory);
  visit("cpu_vnni", device.cpu_vnni);
}

void read_member(const JsonField& field, std::int64_t& number) { number = field.integer(0, std::int64_t{1} << 53); }

void read_member(const JsonField& field, Extent& extent) {
  const std::vector<JsonField> axes = field.items();
  if (axes.size() != extent.size()) field.fail("expected three sizes");
  for (std::size_t axis = 0; axis < extent.size(); ++axis) read_member(axes[axis], extent[axis]);
}

void read_member(const JsonField& field, auto& other) { field.json().get_to(other); }

}  // namespace

bool omits_chip(std::string_view name) { return name.ends_with(kAdreno); }

std::string without_versions(std::string_view name) {
  std::size_t end = std::string_view::npos;
  for (const std::string_view mark : {", LLVM ", ", DRM ", ", ACO,", " (LLVM ", " (DRM "}) {
    end = std::min(end, name.find(mark));
  }
  return end < name.size() && name.ends_with(')') ? fmt::format("{}...)", name.substr(0, end + 2)) : std::string(name);
}

void complete_identity(Device& device) {
  device.name = without_versions(device.name);
  for (const std::string& version : {device.version, device.c_version}) {
    const std::size_t at = version.find(kAdreno);
    if (!omits_chip(device.name) || at == std::string::npos || omits_chip(version)) continue;
    device.reported_name = device.name;
    device.name += version.substr(at + kAdreno.size());
  }
  if (constexpr std::string_view kOpenCl = "OpenCL ";
      device.version.starts_with(fmt::format("{}{} ", kOpenCl, device.driver))) {
    device.driver = device.version.substr(kOpenCl.size());
  }
}

std::optional<std::string> missing_feature(const Device& device) {
  if (device.opencl_c == 0) return "its driver has no compiler";
  if (device.opencl_c < 120) {
    return fmt::format("the kernels need OpenCL C 1.2, and its driver has {}", device.c_version);
  }
  if (!device.has_long) return "the kernels need the type long, which its embedded profile lacks (cles_khr_int64)";
  return std::nullopt;
}

void to_json(Json& json, const Device& device) {
  for_each_member(device, [&](const char* key, const auto& member) { json[key] = member; });
}

void from_json(const Json& json, Device& device) {
  // A member that an older description lacks keeps its default.
  for_each_member(device, [&](const char* key, auto& member) {
    if (const auto field = JsonField(json).find(key)) read_member(*field, member);
  });
  device.name = without_versions(device.name);
}

Device parse_device(const Json& json) {
  try {
    return json;
  } catch (const Json::exception& error) {
    throw InputError("{}", json_problem(error));
  }
}

}  // namespace gemmsmith
