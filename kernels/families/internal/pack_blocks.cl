// Copies GGUF's blocks into the layout of panels.cl, one for each work item. Past the edge the last column repeats.

__kernel void pack_blocks(const __global uchar* restrict b, const long3 b_layout, __global uint* restrict quants,
                          __global ushort* restrict scales, const uint n, const uint k) {
  const uint column = get_global_id(0), block = get_global_id(1), batch = get_global_id(2);
  if (column / PANEL >= CEIL_DIV(n, PANEL) || block >= STORED_BLOCKS(k)) return;

  const __global uchar* from = stored_at(b, b_layout, batch, min(column, n - 1), block * BLOCK_K);
  const uint first_k = block * BLOCK_K % STORED_K;
  const size_t to = first_block_of(batch, column, n, k) + block;
  scales += super_place(to) + column % PANEL;
  scales[scale_place(block)] = scale_bits(from, first_k);
  for (uint row = 0; row < SUPER_ROWS && first_k == 0; ++row) scales[row * PANEL] = super_bits(from) >> 16 * row;
  for (int w = 0; w < BLOCK_WORDS; ++w) {
    uint word = 0;
    for (int i = 32 * w / QUANT_BITS; i * QUANT_BITS < 32 * (w + 1); ++i) {
      const int shift = i * QUANT_BITS - 32 * w;
      word |= unsigned_quant(from, first_k + i) << max(shift, 0) >> max(-shift, 0);
    }
    quants[(to * BLOCK_WORDS + w) * PANEL + column % PANEL] = word;
  }
}
