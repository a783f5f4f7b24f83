// Copies GGUF's blocks into the layout of slabs.cl, with a warp for each slab. Past the edges the last column and the
// last block repeat, the latter with a scale of 0.

__kernel void pack_slabs(const __global uchar* restrict b, const long3 b_layout, __global Slab* restrict packed,
                         const uint n, const uint k) {
  const uint item = get_global_id(0) % 32, index = get_global_id(0) / 32, panel = get_global_id(1);
  const uint batch = get_global_id(2), blocks = CEIL_DIV(k, BLOCK_K);
  if (index >= CEIL_DIV(k, SLAB_K)) return;

  uint words[QUANT_BITS];
  ushort scales[4];
  UNROLL for (int x = 0; x < 4; ++x) {
    const uint block = index * SLAB_STEPS + x / 2, column = panel * PANEL_COLUMNS + item / 4 * 2 + x % 2;
    const __global uchar* from = block_at(b, b_layout, batch, min(column, n - 1), min(block, blocks - 1));
    scales[x] = block < blocks ? scale_bits(from) : 0;
    UNROLL for (int pair = 0; pair < 4; ++pair) {
      const uint first = item % 4 * 8 + 2 * pair, w = (4 * x + pair) / PAIRS_IN_WORD, place = pair % PAIRS_IN_WORD;
      const uint both = unsigned_quant(from, first) | unsigned_quant(from, first + 1) << 16;
      words[w] = (place == 0 ? 0 : words[w]) | both << (place * QUANT_BITS);
    }
  }
  __global Slab* slab = packed + first_slab_of(batch, panel, n, k) + index;
  UNROLL for (int i = 0; i < QUANT_BITS / 4; ++i) slab->quants[i][item] = GATHER(uint, 4, words + 4 * i);
  if (item % 4 == 0) slab->scales[item / 4] = as_uint2(GATHER(ushort, 4, scales));
}
