// Weights in blocks, packed for NVIDIA's tensor cores. These compute the transpose of C, so that the weights are the
// operand that stays in registers, where it can be expanded, and so that few rows waste little.
//
// B is cut into panels of 16 columns, and each panel into slabs of two blocks along K. Quad g of a warp has columns 2g
// and 2g + 1, and its item t has fragment t of each block, as in fragments.cl. The order is [batch][panel][slab]. It
// depends on no parameter, so all configurations share one packed copy.

#define PANEL_COLUMNS 16
#define SLAB_STEPS 2
#undef SLAB_K  // the ring has the same
#define SLAB_K (SLAB_STEPS * BLOCK_K)

// A fragment has four pairs of neighbours along K. A word has the first of a pair in its low half and the second in
// its high one, and that for several x = 2 * step + column. The low bits of the quants lie apart from the high ones.
#define LOW_BITS (QUANT_BITS / 4 * 4)
#define HIGH_BITS (QUANT_BITS % 4)
#define IN_BOTH_HALVES(bits) ((bits)*0x10001U)

// The word and the bit at which those of a pair start.
INLINE uint2 low_place(const uint x) { return (uint2)(x * LOW_BITS / 16, x * LOW_BITS % 16); }
INLINE uint2 high_place(const uint x, const uint pair) {
  return (uint2)(pair * HIGH_BITS / 4, 4 * x + pair * HIGH_BITS % 4);
}

// Where an item's low bits lie, so that a warp reads one fragment of each quad without a bank conflict.
INLINE uint slot_of(const uint item) { return item ^ item / 8; }

// A quad's `scale_bits` for each step, and then each half of its `super_bits`. A word has them for both columns.
#if HAS_SUPER_BLOCKS
typedef uint4 Scales;
#else
typedef uint2 Scales;
#endif

typedef struct {
  uint low[LOW_BITS / 4][32][4];  // [word][slot][pair]
#if HIGH_BITS
  uint high[HIGH_BITS][32];  // [word][item]
#endif
  Scales scales[8];
} __attribute__((aligned(16))) Slab;

INLINE size_t first_slab_of(const uint batch, const uint panel, const uint n, const uint k) {
  return ((size_t)batch * CEIL_DIV(n, PANEL_COLUMNS) + panel) * CEIL_DIV(k, SLAB_K);
}
