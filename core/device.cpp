#include "core/device.hpp"

#include <nlohmann/json.hpp>

#include "support/json_field.hpp"

namespace gemmsmith {
namespace {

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
}

void read_member(const JsonField& field, std::int64_t& number) { number = field.integer(0, std::int64_t{1} << 53); }

void read_member(const JsonField& field, Extent& extent) {
  const std::vector<JsonField> axes = field.items();
  if (axes.size() != extent.size()) field.fail("expected three sizes");
  for (std::size_t axis = 0; axis < extent.size(); ++axis) read_member(axes[axis], extent[axis]);
}

void read_member(const JsonField& field, auto& other) { field.json().get_to(other); }

}  // namespace

void to_json(Json& json, const Device& device) {
  for_each_member(device, [&](const char* key, const auto& member) { json[key] = member; });
}

void from_json(const Json& json, Device& device) {
  // A member that an older description lacks keeps its default.
  for_each_member(device, [&](const char* key, auto& member) {
    if (const auto field = JsonField(json).find(key)) read_member(*field, member);
  });
}

Device parse_device(const Json& json) {
  try {
    return json;
  } catch (const Json::exception& error) {
    throw InputError("{}", json_problem(error));
  }
}

}  // namespace gemmsmith
