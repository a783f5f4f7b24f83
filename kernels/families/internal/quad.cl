// What one item of a quad reads for the tensor cores; fragments.cl has the picture. Dimension 0 of the grid counts four
// items for every M0 rows, and dimension 1 counts panels of VECTORS strips.

INLINE uint quad_row(void) { return get_global_id(0) / 4 * M0; }
INLINE uint place_in_quad(void) { return get_local_id(0) % 4; }
INLINE uint first_column(void) { return get_global_id(1) * VECTORS * STRIP_COLUMNS + place_in_quad() * LANES; }

#define STEP_FRAGMENTS (VECTORS * BLOCK_FRAGMENTS)

INLINE const __global Fragment* panel_of(const __global Fragment* packed, const uint batch, const uint steps) {
  return packed + (batch * get_global_size(1) + get_global_id(1)) * panel_fragments(VECTORS, steps);
}

// Past the edge the last row repeats, which only reaches sums that are never stored.
INLINE uint row_of(const Input a, const int i) { return min(quad_row() + i, a.extent - 1); }

INLINE bool rows_are_aligned(const Input a, const uint bytes) {
  return a.k_contiguous && ((size_t)a.data | a.ld * ELEMENT_BYTES) % bytes == 0;
}

// How many steps `load_step` can read.
INLINE uint whole_steps(const Input a, const uint depth) {
  return rows_are_aligned(a, sizeof(Fragment)) ? depth / STEP_K : 0;
}

// A fragment of each of the M0 rows.
INLINE void load_step(Fragment* fragments, const Input a, const uint step) {
  UNROLL for (int i = 0; i < M0; ++i) {
    fragments[i] = *(const __global Fragment*)(address(a, row_of(a, i), place_in_quad() * FRAGMENT_K) + step * STEP_K);
  }
}

// The same for any step of any A, with zeros past `depth`.
INLINE void load_padded_step(Fragment* fragments, const Input a, const uint step, const uint depth) {
  const uint k = step * STEP_K + place_in_quad() * FRAGMENT_K;
  if (rows_are_aligned(a, sizeof(uint)) && k + FRAGMENT_K <= depth) {
    UNROLL for (int i = 0; i < M0; ++i) fragments[i] = vload4(0, (const __global uint*)address(a, row_of(a, i), k));
    return;
  }
  UNROLL for (int i = 0; i < M0; ++i) {
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) words[w] = gather_word(a, row_of(a, i), k + w * WORD_K, depth);
    fragments[i] = GATHER(uint, 4, words);
  }
}

// The registers of A for the first or second instruction of a step, on rows i and i + 1.
INLINE uint4 a_operand(const Fragment* fragments, const int i, const bool is_second) {
  const Fragment upper = fragments[i], lower = fragments[i + 1];
  return is_second ? (uint4)(upper.z, lower.z, upper.w, lower.w) : (uint4)(upper.x, lower.x, upper.y, lower.y);
}

#if IS_UNSIGNED
#define AS_BYTES as_uchar4
#else
#define AS_BYTES as_char4
#endif

INLINE void add_to_row_sums(Tile* tile, const Fragment* fragments) {
#if QUANTIZED
  UNROLL for (int i = 0; i < M0; ++i) {
    const uint words[4] = {fragments[i].x, fragments[i].y, fragments[i].z, fragments[i].w};
    UNROLL for (int w = 0; w < 4; ++w) { tile->a_sums[i] = DOT_4(AS_BYTES(words[w]), RHS_ONES, tile->a_sums[i]); }
  }
#endif
}

// The packed sums of the columns cover all of K, so only one of those who share K may take them.
INLINE void remove_quad_zero_points(Tile* tile, const Output out, const __global Fragment* panel, const uint steps,
                                    const bool takes_columns) {
#if QUANTIZED
  UNROLL for (int i = 0; i < M0; ++i) tile->a_sums[i] = sum_over_quad(tile, tile->a_sums[i]);
  const __global uint8* column_sums = (const __global uint8*)(panel + (size_t)steps * STEP_FRAGMENTS) + place_in_quad();
  if (takes_columns) UNROLL for (int v = 0; v < VECTORS; ++v) tile->b_sums[v] = column_sums[4 * v];
  remove_zero_points(tile, out);
#endif
}
