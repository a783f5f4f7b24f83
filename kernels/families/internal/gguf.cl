// Reads weights in GGUF's blocks: a half, which is the scale, and then the quants.

#define BLOCK_K 32
#define BLOCK_BYTES (2 + BLOCK_K * QUANT_BITS / 8)
#define QUANT_OFFSET (1 << (QUANT_BITS - 1))

INLINE const __global uchar* block_at(const __global uchar* b, const long3 layout, const uint batch, const uint column,
                                      const uint block) {
  return b + ((size_t)(layout.x + batch * layout.z + column * layout.y) / BLOCK_K + block) * BLOCK_BYTES;
}

INLINE ushort scale_bits(const __global uchar* block) { return *(const __global ushort*)block; }

// q + QUANT_OFFSET, which has no sign. Q4_0 stores that, with the first 16 in the low halves of its bytes.
INLINE uint unsigned_quant(const __global uchar* block, const uint k) {
  return QUANT_BITS == 4 ? block[2 + k % 16] >> (k / 16 * 4) & 0xf : block[2 + k] ^ 0x80;
}
