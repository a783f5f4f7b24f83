// Finds the device that the user means, and says how to get one if there is none.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/device.hpp"

namespace gemmsmith {

/// `wanted` is an index, a name, or whole words of one name ("H100"). If empty: the first GPU, else the first device.
std::size_t choose_device(const std::vector<Device>& devices, const std::string& wanted);

/// The index that `wanted` is, if it is all digits.
std::optional<std::size_t> as_device_index(const std::string& wanted);

/// Throws an error with installation advice if there are no devices.
void require_devices(const std::vector<Device>& devices);

/// Advice, if the machine has an NVIDIA GPU that is not among the devices.
std::optional<std::string> hidden_nvidia_advice(const std::vector<Device>& devices);

/// Whether `wanted` is whole words of the name, in any letter case, as "h100" is of "NVIDIA H100 PCIe".
bool has_words(const std::string& name, const std::string& wanted);

}  // namespace gemmsmith
