// The rows and columns of one item of a quad; fragments.cl has the picture. Dimension 0 of the grid counts four
// items for every M0 rows, and dimension 1 counts panels of VECTORS strips.

INLINE uint quad_row(void) { return get_global_id(0) / 4 * M0; }
INLINE uint first_column(void) { return get_global_id(1) * VECTORS * STRIP_COLUMNS + place_in_quad() * LANES; }

#define STEP_FRAGMENTS (VECTORS * BLOCK_FRAGMENTS)

INLINE const __global Fragment* panel_of(const __global Fragment* packed, const uint batch, const uint steps) {
  return packed + (batch * get_global_size(1) + get_global_id(1)) * panel_fragments(VECTORS, steps);
}

#define QUAD_ROWS M0

// Past the edge the last row repeats, which only reaches sums that are never stored.
INLINE uint row_of(const Input a, const int i) { return min(quad_row() + i, a.extent - 1); }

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
