// Each work item computes an M0 by N0 tile of C from the packed A and the packed B. Exactly one side is transposed, so
// the lines of both run the same way: along k (lhs_nt_rhs_t, dot products) or across it (lhs_t_rhs_nt, outer products).

INLINE void load_lhs_line(Value* line, const __global Element* from) {
#if IS_CPU
  UNROLLED(i, M0, line[i] = load_one(from + i));  // it broadcasts from memory faster than from a lane of a vector
#else
  IN_VECTORS(M0, FETCH_ALIGNED, line, from);
#endif
}

__kernel void gemm_reshaped(const __global Element* restrict packed_a, PACKED_RHS packed_b, const uint b_is_batched,
                            OUTPUT_PARAMETERS, const uint m, const uint n, const uint k) {
  const uint column = get_global_id(0) * N0, row = get_global_id(1) * M0, batch = get_global_id(2);
  if (column >= n || row >= m) return;

  const Packing a_packing = {M0, V0, INTERLEAVE_LHS, TRANSPOSE_RHS};
  const Packing b_packing = {N0, H0, INTERLEAVE_RHS, TRANSPOSE_RHS};
  const Strip a_strip = locate_strip(a_packing, get_global_id(1), batch, m, DEPTH(k));
  const Strip b_strip = locate_strip(b_packing, get_global_id(0), b_is_batched ? batch : 0, n, DEPTH(k));
  const __global Element* a_from = packed_a + a_strip.offset;
  RhsPlace b_from = first_rhs_block(packed_b, b_strip);
  const Output out = OUTPUT_FROM(batch, row, m, n, k);
  Tile tile;
  clear_tile(&tile);

  UNROLL_BY(UNROLL_K) for (uint block = 0; block < CEIL_DIV(DEPTH(k), K0); ++block) {
    Value a_block[K0 * M0], b_block[K0 * N0];
#if TRANSPOSE_RHS
    load_rhs_block(b_block, packed_b, b_packing, b_from);
    MULTIPLY_BY_ROWS(&tile, a_block, b_block,
                     LOAD_K_LINE(FETCH_ALIGNED, M0, a_block + i, a_from + i * line_pitch(a_packing)));
#else
    MULTIPLY_BY_LINES(&tile, a_block, b_block, {
      load_lhs_line(a_block + j * M0, a_from + j * line_pitch(a_packing));
      load_rhs_line(b_block + j * N0, packed_b, b_packing, b_from, j);
    });
#endif
    a_from += block_pitch(a_packing);
    b_from = after_blocks(b_from, b_packing, 1);
  }

  remove_zero_points(&tile, out);
  store_tile(out, &tile, 0, column, LANES);
}
