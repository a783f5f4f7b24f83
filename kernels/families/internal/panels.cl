// The packed weights. B is cut into panels of PANEL columns, in which the columns lie side by side:
//
//   quants  [batch][panel][block][word][column]   the words of a block are one string of bits, from the lowest up
//   scales  [batch][panel][block][column]         a block's `scale_bits`
//
// With super-blocks, two rows of `super_bits` stand before the scales of each.

#define BLOCK_WORDS QUANT_BITS
#define SUPER_ROWS (HAS_SUPER_BLOCKS ? 2 : 0)
#define SUPER_BLOCK (STORED_K / BLOCK_K)

// Counts the blocks of all panels, up to the first of this column's.
INLINE size_t first_block_of(const uint batch, const uint column, const uint n, const uint k) {
  return ((size_t)batch * CEIL_DIV(n, PANEL) + column / PANEL) * STORED_BLOCKS(k);
}

// Where the rows of a block's super-block start among the scales, and where its own row is from there.
INLINE size_t super_place(const size_t block) { return block / SUPER_BLOCK * (SUPER_ROWS + SUPER_BLOCK) * PANEL; }
INLINE uint scale_place(const uint block) { return (SUPER_ROWS + block % SUPER_BLOCK) * PANEL; }

#ifdef LANES
typedef WIDE(uint, LANES) Words;

// The number in `bits` bits of each word from bit `first` on, less `offset`. It stays where it is in its half of the
// word, and gets the exponent that makes its lowest bit worth 1. That takes fewer steps than a shift and a conversion,
// which GPUs do slowly.
INLINE Sums numbers_at(const Words words, const uint first, const uint bits, const uint offset) {
  const uint shift = first % 16, exponent = (127 + 23 - shift) << 23;
  const Words raised = (words >> (first - shift) & ((1U << bits) - 1) << shift) | exponent;
  return WIDE(as_float, LANES)(raised) - (as_float(exponent) + offset);
}

// The first or the second factor of a block. `scales` points to some columns' place in the panel's first row.
INLINE Sums factors_at(const __global ushort* scales, const uint block, const int which) {
  scales += super_place(block);
  const Sums halves =
      WIDE(vloada_half, LANES)(0, (const __global half*)scales + (HAS_SUPER_BLOCKS ? which * PANEL : 0));
  if (!HAS_SUPER_BLOCKS) return halves;
  const WIDE(ushort, LANES) bytes = *(const __global WIDE(ushort, LANES)*)(scales + scale_place(block));
  return numbers_at(WIDE(convert_uint, LANES)(bytes), 8 * which, 8, 128) * halves;
}

// Words that start with the four quants from k on, where k counts from the start of the block at `words`.
INLINE Words four_quants_at(const __global uint* words, const uint k) {
  const uint first = k * QUANT_BITS, last = first + 4 * QUANT_BITS - 1;
  const Words low = *(const __global Words*)(words + first / 32 * PANEL) >> first % 32;
  if (32 % QUANT_BITS == 0) return low;
  return low | *(const __global Words*)(words + last / 32 * PANEL) << 1 << (31 - first % 32);
}

// The weights of the i-th of four quants. `addends` are the second factors, if the format has minimums.
INLINE Sums weights_at(const Words four, const uint i, const Sums factors, const Sums addends) {
  const Sums quants = numbers_at(four, i * QUANT_BITS, QUANT_BITS, QUANT_OFFSET);
  return HAS_MINIMUMS ? quants * factors + addends : quants * factors;
}
#endif
