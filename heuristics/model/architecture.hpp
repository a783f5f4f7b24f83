// Chips by generation, so that a device without timings can use those of a relative.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace gemmsmith {

enum class Brand { mali, nvidia, pocl };
inline constexpr std::array kBrands{Brand::mali, Brand::nvidia, Brand::pocl};

struct Chip {
  std::string_view name;  ///< a whole word of CL_DEVICE_NAME, such as "G710"
  std::string_view architecture;
  Brand brand;
};

/// Those of one architecture stand together, similar ones side by side.
const std::vector<Chip>& chips();

/// The words of which a device's name must have one, besides that of its chip.
std::array<std::string_view, 2> brand_words(Brand brand);

/// Words are runs of letters and digits, in any case. So "Mali-G725" is no G72.
bool is_chip(std::string_view device_name, const Chip& chip);

/// Null if it is none that we know.
const Chip* chip_of(std::string_view device_name);

}  // namespace gemmsmith
