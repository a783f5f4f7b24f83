// B for internal/mma.cl, where the caller put it. A quad loads four adjacent columns of each strip.

typedef Input Rhs;
#define RHS_PARAMETERS INPUT_PARAMETERS(b)
#define RHS(batch, steps) INPUT(b, batch, n, TRANS_B)
#define loadable_steps_of_b(b, depth) loadable_steps(b, 4, depth)

INLINE uint quad_column(const int v) {
  return (get_global_id(1) * VECTORS + v) * STRIP_COLUMNS + get_local_id(0) % 32 / 4 * 4;
}

INLINE void load_b(Fragment* fragments, const Rhs b, const uint step, const uint depth) {
  UNROLL for (int v = 0; v < VECTORS; ++v) load_fragments(fragments + 4 * v, b, 4, quad_column(v), step, depth);
}

// The same for any step of any B.
INLINE void gather_b(Fragment* fragments, const Rhs b, const uint step, const uint depth) {
  const uint k = step * STEP_K + place_in_quad() * FRAGMENT_K;
  UNROLL for (int x = 0; x < 4 * VECTORS; ++x) {
    const uint column = min(quad_column(x / 4) + x % 4, b.extent - 1);
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) words[w] = gather_word(b, column, k + w * WORD_K, depth);
    fragments[x] = GATHER(uint, 4, words);
  }
}

// Lane 2j + e of a vector has the sum of column 4e + j.
INLINE void finish_sums(Tile* tile, const Output out, const Rhs b, const uint steps, const bool takes_columns) {
  FOR_ALL_VECTORS(i, v, tile->sums[i][v] = tile->sums[i][v].s02461357);
}
