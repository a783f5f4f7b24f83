// Converts between numbers and the bytes that a device buffer holds.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/data_type.hpp"

namespace gemmsmith {

using Bytes = std::vector<std::byte>;

/// Floats are rounded to nearest. Values for integers must be whole and in range.
Bytes encode(std::span<const float> values, const Format& format);

/// `values` must have room for all elements in `bytes`.
void decode(std::span<const std::byte> bytes, const Format& format, std::span<float> values);
std::vector<float> decode(std::span<const std::byte> bytes, const Format& format);

}  // namespace gemmsmith
