// The element types of a GEMM. docs/kernels.md defines the arithmetic of each.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "gemmsmith/problem.hpp"

namespace gemmsmith {

struct DataTypeInfo {
  DataType type;
  std::string_view name;
  std::int64_t element_bytes;  ///< of A and B, and of C unless it holds int32 sums
  std::int64_t sum_bytes;      ///< of an accumulator
};

inline constexpr std::array<DataTypeInfo, 7> kDataTypes{{
    {DataType::f32, "f32", 4, 4},
    {DataType::f16, "f16", 2, 4},
    {DataType::f16_acc16, "f16_acc16", 2, 2},
    {DataType::qasymm8, "qasymm8", 1, 4},
    {DataType::qasymm8_signed, "qasymm8_signed", 1, 4},
    {DataType::qsymm8, "qsymm8", 1, 4},
    {DataType::qsymm8_per_channel, "qsymm8_per_channel", 1, 4},
}};

constexpr const DataTypeInfo& info(DataType type) { return kDataTypes.at(static_cast<std::size_t>(type)); }
constexpr std::string_view name_of(DataType type) { return info(type).name; }
constexpr bool is_quantized(DataType type) { return info(type).element_bytes == 1; }
constexpr bool has_b_zero(DataType type) { return type == DataType::qasymm8 || type == DataType::qasymm8_signed; }

/// Throws an InputError that lists the valid names.
DataType parse_data_type(std::string_view name);

}  // namespace gemmsmith
