// Copies GGUF's blocks into the layout of panels.cl, one for each work item. Columns past the edge get a scale of 0.

__kernel void pack_blocks(const __global uchar* restrict b, const long3 b_layout, __global uint* restrict quants,
                          __global ushort* restrict scales, const uint n, const uint k) {
  const uint column = get_global_id(0), block = get_global_id(1), batch = get_global_id(2);
  if (column / PANEL >= CEIL_DIV(n, PANEL) || block >= CEIL_DIV(k, BLOCK_K)) return;

  const __global uchar* from = block_at(b, b_layout, batch, min(column, n - 1), block);
  const size_t to = first_block_of(batch, column, n, k) + block;
  scales[to * PANEL + column % PANEL] = column < n ? scale_bits(from) : 0;
  for (uint w = 0; w < BLOCK_WORDS; ++w) {
    uint word = 0;
    for (uint i = 0; i < WORD_K; ++i) word |= unsigned_quant(from, w * WORD_K + i) << (i * QUANT_BITS);
    quants[(to * BLOCK_WORDS + w) * PANEL + column % PANEL] = word;
  }
}
