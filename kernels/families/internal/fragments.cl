// How A and B reach NVIDIA's tensor cores. An instruction multiplies 16 rows by 32 bytes of K by 8 columns, spread over
// the 32 items of a warp, which form 8 quads. Any row, k or column may stand at any place in it, as long as A, B and C
// agree. We choose the places so that every load and store is wide:
//
//   a step along K is 64 bytes   | fragment 0 | fragment 1 | fragment 2 | fragment 3 |
//                                item t of a quad reads fragment t of A
//
//   a fragment is four words     | w0 | w1 | w2 | w3 |
//                                w0 and w1 feed one instruction, and w2 and w3 the next
//
//   a strip of B is 32 columns   | 0..7 | 8..15 | 16..23 | 24..31 |
//                                item t of a quad sums columns 8t..8t+7
//
// A quad has M0 adjacent rows, and reads A where the caller put it. pack_fragments.cl makes panels of B, each as wide
// as a warp's tile: [step][strip][32 slots][4 fragments]. Behind the steps of a quantized panel lie the sums of its
// columns.

#define WORD_K (4 / ELEMENT_BYTES)
#define FRAGMENT_K (4 * WORD_K)
#define STEP_K (4 * FRAGMENT_K)
#define STRIP_COLUMNS 32
#define BLOCK_FRAGMENTS (STRIP_COLUMNS * 4)

typedef uint4 Fragment;

INLINE uint place_in_quad(void) { return get_local_id(0) % 4; }

INLINE size_t panel_fragments(const uint strips, const uint steps) {
  return strips * ((size_t)steps * BLOCK_FRAGMENTS + (QUANTIZED ? STRIP_COLUMNS / 4 : 0));
}

// Four instructions cover a strip, with slots 8j..8j+7 in the j-th. Item t gets the sums of their slots 2t and 2t + 1.
INLINE uint column_in_slot(const uint slot) { return slot % 8 / 2 * 8 + slot / 8 * 2 + slot % 2; }

// The word that starts at k, with zeros past `depth`.
INLINE uint gather_word(const Input in, const uint x, const uint k, const uint depth) {
  uint word = 0;
  UNROLL for (int i = 0; i < WORD_K; ++i) {
    const __global Element* from = address(in, x, 0) + (size_t)(k + i) * (in.k_contiguous ? 1 : in.ld);
    if (k + i < depth)
      word |= (QUANTIZED ? *(const __global uchar*)from : *(const __global ushort*)from) << (8 * ELEMENT_BYTES * i);
  }
  return word;
}
