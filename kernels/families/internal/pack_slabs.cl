// Copies GGUF's blocks into the layout of slabs.cl, with a warp for each slab. Past the edges the last column and the
// last block repeat, the latter with a scale of 0.

__kernel void pack_slabs(const __global uchar* restrict b, const long3 b_layout, __global Slab* restrict packed,
                         const uint n, const uint k) {
  const uint item = get_global_id(0) % 32, index = get_global_id(0) / 32, panel = get_global_id(1);
  const uint batch = get_global_id(2), blocks = STORED_BLOCKS(k);
  if (index >= CEIL_DIV(k, SLAB_K)) return;

  __global Slab* slab = packed + first_slab_of(batch, panel, n, k) + index;
  __global ushort* scales = (__global ushort*)&slab->scales[item / 4];
  uint low[2][4] = {0}, high[2] = {0};
  UNROLL for (int x = 0; x < 4; ++x) {
    const uint block = index * SLAB_STEPS + x / 2, column = panel * PANEL_COLUMNS + item / 4 * 2 + x % 2;
    const __global uchar* from = stored_at(b, b_layout, batch, min(column, n - 1), min(block, blocks - 1) * BLOCK_K);
    const uint first_k = block * BLOCK_K % STORED_K + item % 4 * 8;
    if (item % 4 == x) scales[x] = block < blocks ? scale_bits(from, first_k) : 0;
    if (item % 4 == x && HAS_SUPER_BLOCKS) scales[4 + x] = super_bits(from) >> x / 2 * 16;
    UNROLL for (int pair = 0; pair < 4; ++pair) {
      const uint both = unsigned_quant(from, first_k + 2 * pair) | unsigned_quant(from, first_k + 2 * pair + 1) << 16;
      const uint low_bits = both & IN_BOTH_HALVES((1U << LOW_BITS) - 1);
      low[low_place(x).x][pair] |= low_bits << low_place(x).y;
      high[high_place(x, pair).x] |= (both - low_bits) >> LOW_BITS << high_place(x, pair).y;
    }
  }
  UNROLL for (int w = 0; w < LOW_BITS / 4; ++w) * (__global uint4*)slab->low[w][slot_of(item)] =
      GATHER(uint, 4, low[w]);
#if HIGH_BITS
  UNROLL for (int w = 0; w < HIGH_BITS; ++w) slab->high[w][item] = high[w];
#endif
}
