// Reads fragments of A or B as it is stored, for an item that has `count` adjacent rows of A or columns of B from x on.
// Zeros stand in past `depth`. Past the other edge the last ones repeat, which only reaches sums that are never stored.

#define MOST_COUNT 8  // a loop up to `count` may be left rolled, with its arrays in memory

// How many steps `load_fragments` can read. Where a load would pass the end of the last stored row, it stops before.
INLINE uint loadable_steps(const Input in, const int count, const uint depth) {
  const uint load = in.k_contiguous ? FRAGMENT_K : count;
  if ((QUANTIZED && !in.k_contiguous) || ((size_t)in.data / ELEMENT_BYTES | in.ld) % load != 0) return 0;
  return (in.k_contiguous ? depth : in.extent) % load == 0 ? UINT_MAX : (depth - 1) / STEP_K;
}

// Of two-byte elements.
INLINE uint4 load_line(const __global Element* from, const int count) {
  if (count == 2) return (uint4)(*(const __global uint*)from, 0, 0, 0);
  return count == 4 ? (uint4)(*(const __global uint2*)from, 0, 0) : *(const __global uint4*)from;
}

INLINE void load_fragments(Fragment* fragments, const Input in, const int count, const uint x, const uint step,
                           const uint depth) {
  const uint k = step * STEP_K + place_in_quad() * FRAGMENT_K;
  if (QUANTIZED || in.k_contiguous) {
    UNROLL for (int i = 0; i < MOST_COUNT; ++i) {
      if (i < count) fragments[i] = k < depth ? *(const __global Fragment*)clamped_address(in, x + i, k) : 0;
    }
    return;
  }
  // The item's rows or columns lie side by side, so it loads them for each k, and transposes them.
  const __global Element* from = address(in, min(x, (in.extent - 1) / count * count), k);
  uint4 lines[8];
  UNROLL for (int j = 0; j < 8; ++j) lines[j] = k + j < depth ? load_line(from + j * in.ld, count) : 0;
  UNROLL for (int i = 0; i < MOST_COUNT; ++i) {
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) {
      words[w] = as_uint((ushort2)(as_ushort8(lines[2 * w])[i], as_ushort8(lines[2 * w + 1])[i]));
    }
    if (i < count) fragments[i] = GATHER(uint, 4, words);
  }
}
