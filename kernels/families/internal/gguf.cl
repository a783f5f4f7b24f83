// GGUF's formats of weights. No other source knows one from another, so a further format needs only its lines here.
//
// Each is read as blocks of 32 weights along K, with a quant q of QUANT_BITS for each weight and two factors for each
// block. A weight is q times the factor of its half of the block. If the format HAS_MINIMUMS, it is q times the first
// factor, plus the second.
//
// A format stores STORED_K weights in STORED_BYTES. For weight k of those, it has these functions:
//
//   unsigned_quant  q + QUANT_OFFSET, which has no sign
//   scale_bits      a half, which is both factors; or with super-blocks two bytes, each 128 more than a whole number
//   super_bits      with super-blocks, the two halves that those numbers are multiplied by

#define BLOCK_K 32

INLINE uint two_bytes(const __global uchar* from) { return *(const __global ushort*)from; }
INLINE uint nibble(const __global uchar* from, const uint k, const uint run) {
  return from[k / (2 * run) * run + k % run] >> (k / run % 2 * 4) & 0xf;
}

#if defined(BLOCKS_Q4_0)
#define STORED_BYTES 18
INLINE uint unsigned_quant(const __global uchar* stored, const uint k) { return nibble(stored + 2, k, 16); }

#elif defined(BLOCKS_Q5_0)
#define STORED_BYTES 22
INLINE uint unsigned_quant(const __global uchar* stored, const uint k) {
  return nibble(stored + 6, k, 16) | (stored[2 + k / 8] >> k % 8 & 1) << 4;
}

#elif defined(BLOCKS_Q8_0)
#define STORED_BYTES 34
INLINE uint unsigned_quant(const __global uchar* stored, const uint k) { return stored[2 + k] ^ 0x80; }

#elif defined(BLOCKS_Q4_K)
#define STORED_K 256
#define STORED_BYTES 144
#define HAS_MINIMUMS 1
INLINE uint unsigned_quant(const __global uchar* stored, const uint k) { return nibble(stored + 16, k, 32); }
INLINE uint six_bits(const __global uchar* stored, const uint block, const uint is_minimum) {
  const uint shared = stored[4 + 4 * is_minimum + block % 4];
  return block < 4 ? shared & 63 : (stored[8 + block] >> 4 * is_minimum & 0xf) | shared >> 6 << 4;
}
INLINE uint scale_bits(const __global uchar* stored, const uint k) {
  return (128 + six_bits(stored, k / 32, 0)) | (128 - six_bits(stored, k / 32, 1)) << 8;
}
INLINE uint super_bits(const __global uchar* stored) { return two_bytes(stored) | two_bytes(stored + 2) << 16; }

#elif defined(BLOCKS_Q6_K)
#define STORED_K 256
#define STORED_BYTES 210
INLINE uint unsigned_quant(const __global uchar* stored, const uint k) {
  return nibble(stored, k, 64) | (stored[128 + k / 128 * 32 + k % 32] >> (k / 32 % 4 * 2) & 3) << 4;
}
INLINE uint scale_bits(const __global uchar* stored, const uint k) {
  return two_bytes(stored + 192 + k / 32 * 2) ^ 0x8080;
}
INLINE uint super_bits(const __global uchar* stored) { return two_bytes(stored + 208) * 0x10001; }

#else  // the weights are not in blocks
#define STORED_BYTES 0
#endif

#ifndef STORED_K
#define STORED_K BLOCK_K
INLINE uint scale_bits(const __global uchar* stored, const uint k) { return two_bytes(stored); }
INLINE uint super_bits(const __global uchar* stored) { return 0; }
#endif
#define HAS_SUPER_BLOCKS (STORED_K > BLOCK_K)
#define STORED_BLOCKS(k) (CEIL_DIV(k, STORED_K) * (STORED_K / BLOCK_K))

#ifndef HAS_MINIMUMS
#define HAS_MINIMUMS 0
#endif
#define QUANT_OFFSET (HAS_MINIMUMS ? 0 : 1 << (QUANT_BITS - 1))

// Whether the quant at k is multiplied by its block's second factor, where that can differ from the first.
INLINE bool has_second_factor(const uint k) { return HAS_SUPER_BLOCKS && !HAS_MINIMUMS && k % BLOCK_K >= BLOCK_K / 2; }

// The bytes that hold weight k of a column.
INLINE const __global uchar* stored_at(const __global uchar* b, const long3 layout, const uint batch, const uint column,
                                       const uint k) {
  return b + (size_t)(layout.x + batch * layout.z + column * layout.y + k) / STORED_K * STORED_BYTES;
}

// Weight k, from what the three functions give for it.
INLINE float weight_from(const uint quant, const uint scale, const uint super, const uint k) {
  const uint halves = HAS_SUPER_BLOCKS ? super : scale;
  float2 factors = vload_half2(0, (const half*)&halves);
  if (HAS_SUPER_BLOCKS) factors *= (float2)(scale & 0xff, scale >> 8 & 0xff) - 128;
  return ((int)quant - QUANT_OFFSET) * (has_second_factor(k) ? factors.y : factors.x) + (HAS_MINIMUMS ? factors.y : 0);
}
