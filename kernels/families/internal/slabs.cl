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

// A word has the quants of one or two pairs of neighbours along K in each 8 bits of its halves, without a sign: the
// first of a pair in the low half, and the second in the high one.
#define PAIRS_IN_WORD (16 / QUANT_BITS)

typedef struct {
  uint4 quants[QUANT_BITS / 4][32];  // for each item: [step][column][word]
  uint2 scales[8];                   // for each quad: [step][column]
} Slab;

INLINE size_t first_slab_of(const uint batch, const uint panel, const uint n, const uint k) {
  return ((size_t)batch * CEIL_DIV(n, PANEL_COLUMNS) + panel) * CEIL_DIV(k, SLAB_K);
}
