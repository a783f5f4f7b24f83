// The packed weights. B is cut into panels of PANEL columns, in which the columns lie side by side:
//
//   scales  [batch][panel][block][column]         a half for each block of 32 along K
//   quants  [batch][panel][block][word][column]   a word has neighbours along K, the first in its lowest bits
//
// A quant is stored without a sign, as q + QUANT_OFFSET. The weight is q times the block's scale.

#if QUANT_BITS == 4
#define WORD_K 8
#else
#define WORD_K 4
#endif
#define BLOCK_WORDS QUANT_BITS

// Counts the blocks of all panels, up to the first of this column's.
INLINE size_t first_block_of(const uint batch, const uint column, const uint n, const uint k) {
  return ((size_t)batch * CEIL_DIV(n, PANEL) + column / PANEL) * CEIL_DIV(k, BLOCK_K);
}

#ifdef LANES
typedef WIDE(uint, LANES) Words;

// The weights at place `i` of the words. A quant stays where it is in its half of the word, and gets the exponent that
// makes its lowest bit worth 1. That takes fewer steps than a shift and a conversion, which GPUs do slowly.
INLINE Sums weights_at(const Words words, const Sums scales, const uint i) {
  const uint shift = i * QUANT_BITS % 16, exponent = (127 + 23 - shift) << 23;
  const Words bits = (words >> (i * QUANT_BITS - shift) & ((1U << QUANT_BITS) - 1) << shift) | exponent;
  return (WIDE(as_float, LANES)(bits) - (as_float(exponent) + QUANT_OFFSET)) * scales;
}
#endif
