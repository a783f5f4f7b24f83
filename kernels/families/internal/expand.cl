// Turns the quants of slabs.cl into weights.

// The words that hold one pair of one fragment, for all x.
typedef struct {
  uint low[LOW_BITS / 4], high;
} Pair;

// The bits of `raised` from `shift` on are numbers without a sign. They stay where they are, and have the exponent that
// makes their lowest bit worth 1, so that they become halves without a conversion.
#define EXPONENT_FOR(shift) IN_BOTH_HALVES((15 + 10 - (shift)) << 10)
INLINE uint as_numbers(const uint raised, const int shift, const uint offset) {
  return subtract_halves(raised, EXPONENT_FOR(shift) | IN_BOTH_HALVES(offset << shift));
}

// The first or the second factor of a step's block, in both columns.
INLINE uint factors_of(const Scales scales, const int step, const uint which) {
#if HAS_SUPER_BLOCKS
  const uint raised = and_or(scales[step] >> 8 * which, IN_BOTH_HALVES(0xff), EXPONENT_FOR(0));
  return multiply_halves(as_numbers(raised, 0, 128), which == 0 ? scales.z : scales.w);
#else
  return scales[step];
#endif
}

INLINE uint of_column(const uint both, const int column) {
  return as_uint(column == 0 ? as_ushort2(both).xx : as_ushort2(both).yy);
}

// The two weights, as halves. `words` are those of that pair of that fragment.
INLINE uint expand_pair(const Pair words, const Scales scales, const uint fragment, const uint pair, const int step,
                        const int column) {
  const int x = 2 * step + column, shift = low_place(x).y % 8;
  uint raised = and_or(words.low[low_place(x).x] >> (low_place(x).y - shift),
                       IN_BOTH_HALVES(((1U << LOW_BITS) - 1) << shift), EXPONENT_FOR(shift));
  if (HIGH_BITS > 0) {
    raised = and_or(rotate(words.high, LOW_BITS + shift - high_place(x, pair).y),
                    IN_BOTH_HALVES(((1U << HIGH_BITS) - 1) << (LOW_BITS + shift)), raised);
  }
  const uint quants = as_numbers(raised, shift, QUANT_OFFSET);
  if (!HAS_MINIMUMS) return multiply_halves(quants, of_column(factors_of(scales, step, fragment / 2), column));
  return multiply_add_halves(quants, of_column(factors_of(scales, step, 0), column),
                             of_column(factors_of(scales, step, 1), column));
}

// The weight at k of a column of a panel, without rounding.
INLINE float exact_weight(const __global Slab* panel, const uint column, const uint k) {
  const __global Slab* slab = panel + k / SLAB_K;
  const uint item = column / 2 * 4 + k % BLOCK_K / 8, pair = k % 8 / 2, x = k % SLAB_K / BLOCK_K * 2 + column % 2;
  const __global ushort* low = (const __global ushort*)&slab->low[low_place(x).x][slot_of(item)][pair];
  uint quant = low[k % 2] >> low_place(x).y & ((1U << LOW_BITS) - 1);
#if HIGH_BITS
  const __global ushort* high = (const __global ushort*)&slab->high[high_place(x, pair).x][item];
  quant |= (high[k % 2] >> high_place(x, pair).y & ((1U << HIGH_BITS) - 1)) << LOW_BITS;
#endif
  const __global ushort* scales = (const __global ushort*)&slab->scales[column / 2];
  return weight_from(quant, scales[x], HAS_SUPER_BLOCKS ? upsample(scales[6 + x % 2], scales[4 + x % 2]) : 0, k);
}
