// Stands in for kernels/families/internal/tensor_cores.cl. The layouts are those of NVIDIA's PTX manual: item 4g + t of
// a warp holds word t of A's rows g and g + 8 and then their word t + 4; words t and t + 4 of B's column g; and the
// sums of rows g and g + 8 in columns 2t and 2t + 1.

INLINE void supply(Tile* tile, const uint4 a, const uint2 b) {
  barrier(CLK_LOCAL_MEM_FENCE);
  vstore4(a, 0, tile->supplied + flat_item() * SUPPLIED_WORDS);
  vstore2(b, 2, tile->supplied + flat_item() * SUPPLIED_WORDS);
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint supplied_by(const Tile* tile, const uint quad, const uint place, const uint word) {
  return tile->supplied[(flat_item() / 32 * 32 + 4 * quad + place) * SUPPLIED_WORDS + word];
}

INLINE uint word_of_a(const Tile* tile, const int is_lower, const uint word) {
  return supplied_by(tile, flat_item() % 32 / 4, word % 4, is_lower + word / 4 * 2);
}

INLINE Sum product_of_words(const uint a, const uint b) {
  Sum sum = 0;
  for (int bit = 0; bit < 32; bit += 8 * ELEMENT_BYTES) sum += product_of(a >> bit, b >> bit);
  return sum;
}

// The sum that an instruction has in its upper or lower rows, and in its j-th pair of columns.
#if TRANSPOSED_PRODUCT
#define SUM_AT(i, v, j, is_lower, is_odd) tile->sums[i + 2 * j + is_odd][v][is_lower]
#else
#define SUM_AT(i, v, j, is_lower, is_odd) tile->sums[i + is_lower][v + j / 4][j % 4 * 2 + is_odd]
#endif

INLINE void mma(Tile* tile, const int i, const int v, const int j, const uint4 a, const uint2 b) {
  supply(tile, a, b);
  UNROLL_BY(1) for (int x = 0; x < 4 * 8; ++x) {
    const int word = x % 8, is_odd = x / 8 % 2, is_lower = x / 16;
    const uint b_word = supplied_by(tile, flat_item() % 4 * 2 + is_odd, word % 4, 4 + word / 4);
    SUM_AT(i, v, j, is_lower, is_odd) += product_of_words(word_of_a(tile, is_lower, word), b_word);
  }
}

INLINE uint sum_over_quad(Tile* tile, const uint value) {
  supply(tile, value, 0);
  return word_of_a(tile, 0, 0) + word_of_a(tile, 0, 1) + word_of_a(tile, 0, 2) + word_of_a(tile, 0, 3);
}

#define load_now(from) (*(from))
#define load_once(from) (*(from))

// Columns of B are 64 bytes apart.
INLINE uint swizzled_word(const uint byte) { return swizzled_byte(byte, 64) / 4; }

// Word w of item 4g + t becomes word t of row g of matrix w, and those rows are the fragments of column g.
INLINE void store_for_wgmma(__local Fragment* slots, const Fragment fragment) {
  const uint item = flat_item() % 32;
  for (int w = 0; w < 4; ++w)
    ((__local uint*)slots)[swizzled_word(item / 4 * 64 + w * 16 + item % 4 * 4)] = fragment[w];
}

#if TRANSPOSED_PRODUCT && M0 == 8
#define WGMMA_COLUMNS 32
#else
#define WGMMA_COLUMNS 64
#endif

INLINE void wgmma(Tile* tile, const int i, const int v, const uint4 a, const __local Fragment* slab,
                  const uint offset) {
  supply(tile, a, 0);
  UNROLL_BY(1) for (int x = 0; x < WGMMA_COLUMNS / 2 * 8; ++x) {
    const int word = x % 8, is_odd = x / 8 % 2, is_lower = x / 16 % 2, j = x / 32;
    const uint byte = offset * 16 + (8 * j + flat_item() % 4 * 2 + is_odd) * 64 + word * 4;
    const uint b_word = ((const __local uint*)slab)[swizzled_word(byte)];
    SUM_AT(i, v, j, is_lower, is_odd) += product_of_words(word_of_a(tile, is_lower, word), b_word);
  }
}

#define own_copy(a) (a)
#define await_wgmmas(tile)

INLINE void copy_if(const bool condition, __local Fragment* to, const __global Fragment* from, const uint fragments,
                    __local MBarrier* mbarrier) {
  for (uint i = 0; condition && i < fragments; ++i) to[i] = from[i];
}
