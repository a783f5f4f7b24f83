// The data types of a GEMM, each as the formats of its operands. docs/kernels.md defines the arithmetic.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gemmsmith/problem.hpp"

namespace gemmsmith {

/// Switches over it have no default, so that the compiler points to each place that a new one needs.
enum class Encoding { float32, float16, bfloat16, uint8, int8, int32, q4_0, q5_0, q8_0, q4_k, q6_k };

/// How the elements of one operand are stored.
struct Format {
  Encoding encoding;
  std::int64_t bits;                     ///< of a block
  std::int64_t block_size = 1;           ///< elements that are stored together
  double rounding = 0;                   ///< the largest relative error of storing a number; 0 for integers
  double smallest_normal = 0;            ///< of floats. A device may flush what is smaller to zero.
  std::int32_t lowest = 0, highest = 0;  ///< of integers, and of the quants in a block

  [[nodiscard]] constexpr bool is_in_blocks() const { return block_size > 1; }
  /// Whether a block has smaller ones in it, each with a scale of its own.
  [[nodiscard]] constexpr bool has_super_blocks() const { return block_size > 32; }
  /// Of each element of a block, apart from its scales; 0 for the other formats.
  [[nodiscard]] constexpr std::int64_t quant_bits() const {
    return is_in_blocks() ? std::countr_one(static_cast<std::uint32_t>(highest - lowest)) : 0;
  }
  [[nodiscard]] constexpr std::int64_t bytes_for(std::int64_t elements) const {
    return (elements + block_size - 1) / block_size * (bits / 8);
  }
  [[nodiscard]] constexpr std::int64_t elements_in(std::int64_t bytes) const { return bytes / (bits / 8) * block_size; }
};

inline constexpr Format kFloat32{
    .encoding = Encoding::float32, .bits = 32, .rounding = 0x1p-24, .smallest_normal = 0x1p-126};
inline constexpr Format kFloat16{
    .encoding = Encoding::float16, .bits = 16, .rounding = 0x1p-11, .smallest_normal = 0x1p-14};
inline constexpr Format kBfloat16{
    .encoding = Encoding::bfloat16, .bits = 16, .rounding = 0x1p-8, .smallest_normal = 0x1p-126};
inline constexpr Format kUint8{.encoding = Encoding::uint8, .bits = 8, .lowest = 0, .highest = UINT8_MAX};
inline constexpr Format kInt8{.encoding = Encoding::int8, .bits = 8, .lowest = INT8_MIN, .highest = INT8_MAX};
inline constexpr Format kInt32{.encoding = Encoding::int32, .bits = 32, .lowest = INT32_MIN, .highest = INT32_MAX};
// GGUF's blocks.
inline constexpr Format kQ4Blocks{
    .encoding = Encoding::q4_0, .bits = 144, .block_size = 32, .lowest = -8, .highest = 7};
inline constexpr Format kQ5Blocks{
    .encoding = Encoding::q5_0, .bits = 176, .block_size = 32, .lowest = -16, .highest = 15};
inline constexpr Format kQ8Blocks{
    .encoding = Encoding::q8_0, .bits = 272, .block_size = 32, .lowest = INT8_MIN, .highest = INT8_MAX};
inline constexpr Format kQ4SuperBlocks{
    .encoding = Encoding::q4_k, .bits = 1152, .block_size = 256, .lowest = 0, .highest = 15};
inline constexpr Format kQ6SuperBlocks{
    .encoding = Encoding::q6_k, .bits = 1680, .block_size = 256, .lowest = -32, .highest = 31};

/// What the caller says about the real numbers that integers stand for.
enum class Quantization {
  none,
  asymmetric,            ///< A, B and C each have a zero point, and all columns share a scale
  symmetric,             ///< the same, but B has no zero point
  symmetric_per_channel  ///< and each column has a scale of its own
};

struct DataTypeInfo {
  DataType type;
  std::string_view name;
  Format a, b, accumulator, c;
  Quantization quantization = Quantization::none;

  /// What C holds in a call that gives no requantization.
  [[nodiscard]] constexpr const Format& plain_c() const { return quantization == Quantization::none ? c : accumulator; }
};

/// In the order of the enumeration.
inline constexpr auto kDataTypes = std::to_array<DataTypeInfo>({
    {DataType::f32, "f32", kFloat32, kFloat32, kFloat32, kFloat32},
    {DataType::f16, "f16", kFloat16, kFloat16, kFloat32, kFloat16},
    {DataType::f16_acc16, "f16_acc16", kFloat16, kFloat16, kFloat16, kFloat16},
    {DataType::qasymm8, "qasymm8", kUint8, kUint8, kInt32, kUint8, Quantization::asymmetric},
    {DataType::qasymm8_signed, "qasymm8_signed", kInt8, kInt8, kInt32, kInt8, Quantization::asymmetric},
    {DataType::qsymm8, "qsymm8", kInt8, kInt8, kInt32, kInt8, Quantization::symmetric},
    {DataType::qsymm8_per_channel, "qsymm8_per_channel", kInt8, kInt8, kInt32, kInt8,
     Quantization::symmetric_per_channel},
    {DataType::bf16, "bf16", kBfloat16, kBfloat16, kFloat32, kBfloat16},
    {DataType::f16_q4_0, "f16_q4_0", kFloat16, kQ4Blocks, kFloat32, kFloat16},
    {DataType::f16_q8_0, "f16_q8_0", kFloat16, kQ8Blocks, kFloat32, kFloat16},
    {DataType::f32_q4_0, "f32_q4_0", kFloat32, kQ4Blocks, kFloat32, kFloat32},
    {DataType::f32_q8_0, "f32_q8_0", kFloat32, kQ8Blocks, kFloat32, kFloat32},
    {DataType::u8s8_per_channel, "u8s8_per_channel", kUint8, kInt8, kInt32, kUint8,
     Quantization::symmetric_per_channel},
    {DataType::f16_q5_0, "f16_q5_0", kFloat16, kQ5Blocks, kFloat32, kFloat16},
    {DataType::f16_q4_k, "f16_q4_k", kFloat16, kQ4SuperBlocks, kFloat32, kFloat16},
    {DataType::f16_q6_k, "f16_q6_k", kFloat16, kQ6SuperBlocks, kFloat32, kFloat16},
    {DataType::f32_q5_0, "f32_q5_0", kFloat32, kQ5Blocks, kFloat32, kFloat32},
    {DataType::f32_q4_k, "f32_q4_k", kFloat32, kQ4SuperBlocks, kFloat32, kFloat32},
    {DataType::f32_q6_k, "f32_q6_k", kFloat32, kQ6SuperBlocks, kFloat32, kFloat32},
});

constexpr const DataTypeInfo& info(DataType type) { return kDataTypes.at(static_cast<std::size_t>(type)); }
constexpr std::string_view name_of(DataType type) { return info(type).name; }
/// Of the 8-bit types, whose sums are integers.
constexpr bool is_quantized(DataType type) { return info(type).quantization != Quantization::none; }
constexpr bool has_block_weights(DataType type) { return info(type).b.is_in_blocks(); }
/// "q4_0" for f16_q4_0.
constexpr std::string_view name_of_blocks(DataType type) { return name_of(type).substr(name_of(type).find('_') + 1); }
constexpr bool has_b_zero(DataType type) { return info(type).quantization == Quantization::asymmetric; }
constexpr bool is_per_channel(DataType type) { return info(type).quantization == Quantization::symmetric_per_channel; }
constexpr bool needs_half_arithmetic(DataType type) { return info(type).accumulator.encoding == Encoding::float16; }

/// Also by the names that frameworks and BLAS libraries have for them, in any letter case.
std::optional<DataType> find_data_type(std::string_view name);
/// The same, or else an InputError that lists our names.
DataType parse_data_type(std::string_view name);

}  // namespace gemmsmith
