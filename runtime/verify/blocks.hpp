// GGUF's blocks on the host, which the kernels are checked against.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/data_type.hpp"

namespace gemmsmith {

/// A weight is scale * factor * quant - minimum_scale * minimum. The two scales are halves, of which a block has one
/// each. A factor or a minimum is a whole number that a part of a super-block shares. Not every format has all five.
enum class BlockPart { scale, factor, quant, minimum_scale, minimum };

/// Gives the next of some part. A whole number must lie within the bounds.
using DrawPart = std::function<float(BlockPart part, int lowest, int highest)>;

std::vector<std::byte> draw_blocks(std::size_t count, const Format& format, const DrawPart& draw);

void decode_blocks(std::span<const std::byte> bytes, const Format& format, std::span<float> values);

}  // namespace gemmsmith
