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
