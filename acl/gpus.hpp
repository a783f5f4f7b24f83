// The names that Arm Compute Library (ACL) has for GPUs, such as "g710". It keeps its heuristics under them.
#pragma once

#include <string>

#include "heuristics/selector/architecture.hpp"

namespace gemmsmith {

/// What releases from 2025 on call the G625, the G725, their successors and every device that they do not know.
inline constexpr std::string_view kFifthGeneration = "5th Gen";

/// What release 24.11 calls a device.
std::string acl_gpu_of(const std::string& device_name);
/// Whether later releases call it `kFifthGeneration` instead.
bool is_later_fifth_generation(const std::string& device_name);

/// From one of the library's names in any case, or from a Mali's own name. Throws an InputError.
std::string parse_acl_gpu(const std::string& text);

/// A device name for which `acl_gpu_of` gives `gpu`.
std::string device_name_for(const std::string& gpu);
/// A chip that the name stands for.
const Chip* typical_chip(const std::string& gpu);

}  // namespace gemmsmith
