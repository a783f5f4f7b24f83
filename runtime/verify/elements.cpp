#include "runtime/verify/elements.hpp"

#include <CL/cl_half.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "runtime/verify/blocks.hpp"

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
    case Encoding::q5_0:
    case Encoding::q8_0:
    case Encoding::q4_k:
    case Encoding::q6_k: break;
  }
  throw std::logic_error("blocks need their scales");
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
    case Encoding::q5_0:
    case Encoding::q8_0:
    case Encoding::q4_k:
    case Encoding::q6_k: return decode_blocks(bytes, format, values);
  }
}

std::vector<float> decode(std::span<const std::byte> bytes, const Format& format) {
  std::vector<float> values(static_cast<std::size_t>(format.elements_in(std::ssize(bytes))));
  decode(bytes, format, values);
  return values;
}

}  // namespace gemmsmith
