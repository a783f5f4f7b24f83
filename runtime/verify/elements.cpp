#include "runtime/verify/elements.hpp"

#include <CL/cl_half.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace gemmsmith {
namespace {

template <typename Element, typename Convert>
Bytes encode_as(std::span<const float> values, Convert convert) {
  Bytes bytes(values.size() * sizeof(Element));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto element = static_cast<Element>(convert(values[i]));
    std::memcpy(&bytes[i * sizeof element], &element, sizeof element);
  }
  return bytes;
}

template <typename Element, typename Convert>
void decode_as(std::span<const std::byte> bytes, std::span<float> values, Convert convert) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(Element); ++i) {
    Element element{};
    std::memcpy(&element, &bytes[i * sizeof element], sizeof element);
    values[i] = static_cast<float>(convert(element));
  }
}

/// Every result is decoded, and a table is several times faster than the conversion.
const std::vector<float>& half_values() {
  static const std::vector<float> table = [] {
    std::vector<float> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits) all[bits] = cl_half_to_float(static_cast<cl_half>(bits));
    return all;
  }();
  return table;
}

std::uint16_t to_bfloat16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>(std::isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

float from_bfloat16(std::uint32_t bits) { return std::bit_cast<float>(bits << 16); }

void decode_blocks(std::span<const std::byte> bytes, const Format& format, std::span<float> values) {
  const auto block_bytes = static_cast<std::size_t>(format.bytes_for(1));
  auto value = values.begin();
  for (; bytes.size() >= block_bytes; bytes = bytes.subspan(block_bytes)) {
    const float scale = decode(bytes.first(2), kFloat16).front();
    for (std::size_t i = 0; i < 32; ++i) {
      const int quant = format.encoding == Encoding::q8_0
                            ? std::to_integer<std::int8_t>(bytes[2 + i])
                            : (std::to_integer<int>(bytes[2 + i % 16]) >> (i / 16 * 4) & 0xf) - 8;
      *value++ = scale * static_cast<float>(quant);
    }
  }
}

constexpr auto kUnchanged = [](auto value) { return value; };

}  // namespace

Bytes encode(std::span<const float> values, const Format& format) {
  switch (format.encoding) {
    case Encoding::float32: return encode_as<float>(values, kUnchanged);
    case Encoding::float16:
      return encode_as<cl_half>(values, [](float value) { return cl_half_from_float(value, CL_HALF_RTE); });
    case Encoding::uint8: return encode_as<std::uint8_t>(values, kUnchanged);
    case Encoding::int8: return encode_as<std::int8_t>(values, kUnchanged);
    case Encoding::int32: return encode_as<std::int32_t>(values, kUnchanged);
    case Encoding::bfloat16: return encode_as<std::uint16_t>(values, to_bfloat16);
    case Encoding::q4_0:
    case Encoding::q8_0: break;
  }
  throw std::logic_error("blocks need their scales");
}

Bytes encode_blocks(std::span<const float> quants, std::span<const float> scales, const Format& format) {
  Bytes bytes;
  for (std::size_t block = 0; block < scales.size(); ++block) {
    std::ranges::copy(encode(scales.subspan(block, 1), kFloat16), std::back_inserter(bytes));
    const auto quant = [&](std::size_t i) { return static_cast<int>(quants[32 * block + i]); };
    const bool has_pairs = format.encoding == Encoding::q4_0;
    for (std::size_t i = 0; i < (has_pairs ? 16 : 32); ++i) {
      bytes.push_back(static_cast<std::byte>(has_pairs ? quant(i) + 8 + 16 * (quant(i + 16) + 8) : quant(i)));
    }
  }
  return bytes;
}

void decode(std::span<const std::byte> bytes, const Format& format, std::span<float> values) {
  switch (format.encoding) {
    case Encoding::float32: return decode_as<float>(bytes, values, kUnchanged);
    case Encoding::float16:
      return decode_as<cl_half>(bytes, values, [&table = half_values()](cl_half bits) { return table[bits]; });
    case Encoding::uint8: return decode_as<std::uint8_t>(bytes, values, kUnchanged);
    case Encoding::int8: return decode_as<std::int8_t>(bytes, values, kUnchanged);
    case Encoding::int32: return decode_as<std::int32_t>(bytes, values, kUnchanged);
    case Encoding::bfloat16: return decode_as<std::uint16_t>(bytes, values, from_bfloat16);
    case Encoding::q4_0:
    case Encoding::q8_0: return decode_blocks(bytes, format, values);
  }
}

std::vector<float> decode(std::span<const std::byte> bytes, const Format& format) {
  std::vector<float> values(static_cast<std::size_t>(format.elements_in(std::ssize(bytes))));
  decode(bytes, format, values);
  return values;
}

}  // namespace gemmsmith
