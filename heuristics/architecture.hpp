// GPU models by generation, so that a device without timings can use those of a relative.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace gemmsmith {

struct GpuModel {
  std::string_view name;  ///< a whole word of CL_DEVICE_NAME, such as "G710"
  std::string_view architecture;
  bool is_mali;  ///< else NVIDIA's
};

/// Those of one architecture stand together, similar ones side by side.
const std::vector<GpuModel>& gpu_models();

/// The words of which a device's name must have one, besides that of its model.
std::span<const std::string_view> brands_of(const GpuModel& model);

/// Words are runs of letters and digits, in any case. So "Mali-G725" is no G72.
bool is_model(std::string_view device_name, const GpuModel& model);

/// Null if it is none that we know.
const GpuModel* model_of(std::string_view device_name);

}  // namespace gemmsmith
