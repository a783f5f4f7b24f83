// Copies GGUF's blocks into the layout of panels.cl, one for each work item. Columns past the edge get a scale of 0.

#define BLOCK_BYTES (2 + BLOCK_K * QUANT_BITS / 8)

// Q4_0 has the first 16 quants in the low halves of its bytes, with the offset added. Q8_0 has signed bytes.
INLINE uint stored_quant(const __global uchar* bytes, const uint k) {
  return QUANT_BITS == 4 ? bytes[k % 16] >> (k / 16 * 4) & 0xf : bytes[k] ^ 0x80;
}

__kernel void pack_blocks(const __global uchar* restrict b, const long3 b_layout, __global uint* restrict quants,
                          __global ushort* restrict scales, const uint n, const uint k) {
  const uint column = get_global_id(0), block = get_global_id(1), batch = get_global_id(2);
  if (column / PANEL >= CEIL_DIV(n, PANEL) || block >= CEIL_DIV(k, BLOCK_K)) return;

  const size_t row_start = b_layout.x + batch * b_layout.z + min(column, n - 1) * b_layout.y;
  const __global uchar* from = b + (row_start / BLOCK_K + block) * BLOCK_BYTES;
  const size_t to = first_block_of(batch, column, n, k) + block;
  scales[to * PANEL + column % PANEL] = column < n ? *(const __global ushort*)from : 0;
  for (uint w = 0; w < BLOCK_WORDS; ++w) {
    uint word = 0;
    for (uint i = 0; i < WORD_K; ++i) word |= stored_quant(from + 2, w * WORD_K + i) << (i * QUANT_BITS);
    quants[(to * BLOCK_WORDS + w) * PANEL + column % PANEL] = word;
  }
}
