// Converts between numbers and the bytes that a device buffer holds.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/data_type.hpp"

namespace gemmsmith {

using Bytes = std::vector<std::byte>;

/// Halves are rounded to nearest. Values for the 8-bit types must be whole and in range.
Bytes encode(std::span<const float> values, DataType dtype);

/// `values` must have room for all elements in `bytes`.
void decode(std::span<const std::byte> bytes, DataType dtype, std::span<float> values);
std::vector<float> decode(std::span<const std::byte> bytes, DataType dtype);

}  // namespace gemmsmith
