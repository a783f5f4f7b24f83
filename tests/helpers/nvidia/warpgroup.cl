// Stands in for kernels/families/internal/warpgroup.cl. It reads descriptors as NVIDIA's PTX manual defines them.

#define DECLARE_SUMS Sum named_sums[WGMMA_N / 2]
#define read_sums(sums) \
  for (int j = 0; j < WGMMA_N / 8; ++j) sums[j] = vload4(j, named_sums)
#define write_sums(j, four) vstore4(four, j, named_sums)

INLINE uint described_element(const __local uchar* memory, const ulong descriptor, const bool is_k_major, const uint x,
                              const uint k) {
  const uint start = ((uint)descriptor * 16 - local_address(memory)) % (1 << 18), line = 256 >> (descriptor >> 62);
  const uint leading = (descriptor >> 16 & 0x3fff) * 16, stride = (descriptor >> 32 & 0x3fff) * 16;
  const uint along = (is_k_major ? k : x) * (QUANTIZED ? 1 : 2), across = is_k_major ? x : k;
  const uint byte = start + along / line * leading + along % line + across / 8 * stride + across % 8 * line;
  const __local uchar* element = memory + swizzled_byte(byte, line);
  return QUANTIZED ? *element : *(const __local ushort*)element;
}

INLINE void multiply_in(const __local uchar* memory, Sum* sums, const ulong a, const ulong b, const bool adds) {
  const uint item = get_local_id(0) % 128;
  for (int i = 0; i < WGMMA_N / 2; ++i) {
    const uint row = item / 32 * 16 + item % 32 / 4 + i / 2 % 2 * 8, column = i / 4 * 8 + item % 4 * 2 + i % 2;
    if (!adds) sums[i] = 0;
    for (int k = 0; k < 32 / ELEMENT_BYTES; ++k) {
      sums[i] += product_of(described_element(memory, a, QUANTIZED || !TRANS_A, row, k),
                            described_element(memory, b, QUANTIZED || TRANS_B, column, k));
    }
  }
}

#define multiply_described(a, b, adds) multiply_in(memory, named_sums, a, b, adds)

#if QUANTIZED
INLINE Sum add_bytes(const uint word, const Sum sum) {
  return sum + (Value)word + (Value)(word >> 8) + (Value)(word >> 16) + (Value)(word >> 24);
}
#else
INLINE uint nearest_bf16s(const float low, const float high) {
  const uint2 bits = as_uint2((float2)(low, high));
  return as_uint(convert_ushort2(isnan((float2)(low, high)) ? 0x7fffU : (bits + 0x7fff + (bits >> 16 & 1)) >> 16));
}

INLINE void multiply_supplied(__local uint* supplied, const __local uchar* memory, Sum* sums, const uint4 a,
                              const ulong b, const bool b_along_k, const bool adds) {
  const uint item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  vstore4(a, item, supplied);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < WGMMA_N / 2; ++i) {
    if (!adds) sums[i] = 0;
    for (int k = 0; k < 16; ++k) {
      const uint word = supplied[(item / 4 * 4 + k % 8 / 2) * 4 + k / 8 * 2 + i / 2 % 2];
      sums[i] +=
          product_of(word >> k % 2 * 16, described_element(memory, b, b_along_k, i / 4 * 8 + item % 4 * 2 + i % 2, k));
    }
  }
}

#define multiply_held(a, b, b_along_k, adds) multiply_supplied(supplied, memory, named_sums, a, b, b_along_k, adds)
#endif
