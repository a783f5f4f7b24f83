#include "runtime/verify/blocks.hpp"

#include <CL/cl_half.h>

#include <array>
#include <stdexcept>

namespace gemmsmith {
namespace {

struct Bits {
  std::size_t byte = 0, shift = 0, count = 0;
};

/// A number's low bits, and then the rest.
using Place = std::array<Bits, 2>;

/// All of one part that a block has.
struct Field {
  BlockPart part;
  std::size_t count;
  std::function<Place(std::size_t index)> place;
  int lowest = 0, highest = 0;  ///< of whole numbers, which are stored as their distance from `lowest`
  bool is_signed_byte = false;  ///< or else as that

  [[nodiscard]] bool is_half() const { return lowest == highest; }
};

Field half_at(BlockPart part, std::size_t byte) {
  return {part, 1, [=](std::size_t /*index*/) { return Place{{{byte, 0, 8}, {byte + 1, 0, 8}}}; }};
}

Field signed_bytes_at(BlockPart part, std::size_t count, std::size_t first) {
  return {part, count, [=](std::size_t i) { return Place{{{first + i, 0, 8}}}; }, INT8_MIN, INT8_MAX, true};
}

/// So many in a `run` have the low halves of their bytes, and the next run has the high ones.
Bits nibble(std::size_t first, std::size_t i, std::size_t run) {
  return {first + i / (2 * run) * run + i % run, i / run % 2 * 4, 4};
}

Field six_bits_of_q4_k(BlockPart part, std::size_t order) {
  const auto place = [=](std::size_t i) {
    return i < 4 ? Place{{{4 + 4 * order + i, 0, 6}}} : Place{{{8 + i, 4 * order, 4}, {4 * order + i, 6, 2}}};
  };
  return {part, 8, place, 0, 63};
}

std::vector<Field> fields_of(const Format& format) {
  using enum BlockPart;
  const auto quants = [&](auto place) {
    return Field{quant, static_cast<std::size_t>(format.block_size), place, format.lowest, format.highest};
  };
  switch (format.encoding) {
    case Encoding::q4_0: return {half_at(scale, 0), quants([](std::size_t i) { return Place{nibble(2, i, 16)}; })};
    case Encoding::q5_0:
      return {half_at(scale, 0), quants([](std::size_t i) { return Place{nibble(6, i, 16), {2 + i / 8, i % 8, 1}}; })};
    case Encoding::q8_0: return {half_at(scale, 0), signed_bytes_at(quant, 32, 2)};
    case Encoding::q4_k:
      return {half_at(scale, 0), half_at(minimum_scale, 2), six_bits_of_q4_k(factor, 0), six_bits_of_q4_k(minimum, 1),
              quants([](std::size_t i) { return Place{nibble(16, i, 32)}; })};
    case Encoding::q6_k:
      return {half_at(scale, 208), signed_bytes_at(factor, 16, 192), quants([](std::size_t i) {
                return Place{nibble(0, i, 64), {128 + i / 128 * 32 + i % 32, i / 32 % 4 * 2, 2}};
              })};
    default: throw std::logic_error("this format is not in blocks");
  }
}

void write(std::span<std::byte> block, const Field& field, std::size_t index, float value) {
  unsigned bits = field.is_half()
                      ? cl_half_from_float(value, CL_HALF_RTE)
                      : static_cast<unsigned>(static_cast<int>(value) - (field.is_signed_byte ? 0 : field.lowest));
  for (const auto& [byte, shift, count] : field.place(index)) {
    block[byte] |= static_cast<std::byte>(bits % (1U << count) << shift);
    bits >>= count;
  }
}

float read(std::span<const std::byte> block, const Field& field, std::size_t index) {
  const auto at = [&](const Bits& bits) {
    return (std::to_integer<int>(block[bits.byte]) >> bits.shift) % (1 << bits.count);
  };
  const auto [low, high] = field.place(index);
  const int bits = at(low) | at(high) << low.count;
  if (field.is_half()) return cl_half_to_float(static_cast<cl_half>(bits));
  return static_cast<float>((field.is_signed_byte ? bits ^ 0x80 : bits) + field.lowest);
}

}  // namespace

std::vector<std::byte> draw_blocks(std::size_t count, const Format& format, const DrawPart& draw) {
  const auto size = static_cast<std::size_t>(format.bytes_for(1));
  std::vector<std::byte> bytes(count * size);
  const std::vector<Field> fields = fields_of(format);
  for (std::size_t block = 0; block < count; ++block) {
    for (const Field& field : fields) {
      for (std::size_t i = 0; i < field.count; ++i) {
        write(std::span(bytes).subspan(block * size), field, i, draw(field.part, field.lowest, field.highest));
      }
    }
  }
  return bytes;
}

void decode_blocks(std::span<const std::byte> bytes, const Format& format, std::span<float> values) {
  const auto size = static_cast<std::size_t>(format.bytes_for(1));
  const auto weights = static_cast<std::size_t>(format.block_size);
  const std::vector<Field> fields = fields_of(format);
  for (std::size_t at = 0; at < bytes.size() / size * weights; ++at) {
    std::array<float, 5> parts{1, 1, 1, 0, 0};
    for (const Field& field : fields) {
      parts.at(static_cast<std::size_t>(field.part)) =
          read(bytes.subspan(at / weights * size), field, at % weights * field.count / weights);
    }
    const auto [scale, factor, quant, minimum_scale, minimum] = parts;
    values[at] = scale * factor * quant - minimum_scale * minimum;
  }
}

}  // namespace gemmsmith
