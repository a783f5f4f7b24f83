// Turns the quants of slabs.cl into weights.

#define IN_BOTH_HALVES(bits) ((bits)*0x10001U)

// The pair that starts at bit `shift` of each half of `word`, as halves. A quant stays where it is in its byte, and
// gets the exponent that makes its lowest bit worth 1, so only the product with the scale is rounded.
INLINE uint expand_quants(const uint word, const int shift, const uint scales, const int column) {
  const uint exponent = (15 + 10 - shift) << 10, mask = ((1U << QUANT_BITS) - 1) << shift;
  const uint raised = and_or(word, IN_BOTH_HALVES(mask), IN_BOTH_HALVES(exponent));
  return multiply_halves(subtract_halves(raised, IN_BOTH_HALVES(exponent | QUANT_OFFSET << shift)),
                         as_uint(column == 0 ? as_ushort2(scales).xx : as_ushort2(scales).yy));
}

// The weight at k of a column of a panel, without rounding.
INLINE float exact_weight(const __global Slab* panel, const uint column, const uint k) {
  const __global Slab* slab = panel + k / SLAB_K;
  const uint item = column / 2 * 4 + k % BLOCK_K / 8, pair = k % 8 / 2;
  const uint x = k % SLAB_K / BLOCK_K * 2 + column % 2, w = (4 * x + pair) / PAIRS_IN_WORD;
  const uint word = ((const __global uint*)&slab->quants[w / 4][item])[w % 4];
  const uint half_word = k % 2 == 0 ? word : word >> 16;
  const int quant = half_word >> (pair % PAIRS_IN_WORD * QUANT_BITS) & ((1U << QUANT_BITS) - 1);
  return vload_half(x, (const __global half*)&slab->scales[column / 2]) * (quant - QUANT_OFFSET);
}
