// Each work item computes an M0 by N0 tile of C from the packed A and the packed B. Exactly one side is transposed, so
// the lines of both run the same way: along k (lhs_nt_rhs_t, dot products) or across it (lhs_t_rhs_nt, outer products).

__kernel void gemm_reshaped(const __global Element* restrict packed_a, PACKED_RHS packed_b, const uint b_is_batched,
                            OUTPUT_PARAMETERS, const uint m, const uint n, const uint k) {
  const uint column = get_global_id(0) * N0, row = get_global_id(1) * M0, batch = get_global_id(2);
  if (column >= n || row >= m) return;

  const Packing a_packing = {M0, V0, INTERLEAVE_LHS, TRANSPOSE_RHS};
  const Packing b_packing = {N0, H0, INTERLEAVE_RHS, TRANSPOSE_RHS};
  const Strip a_strip = locate_strip(a_packing, get_global_id(1), batch, m, DEPTH(k));
  const Strip b_strip = locate_strip(b_packing, get_global_id(0), b_is_batched ? batch : 0, n, DEPTH(k));
  Tile tile;
  clear_tile(&tile);

  UNROLL_BY(UNROLL_K) for (uint block = 0; block < CEIL_DIV(DEPTH(k), K0); ++block) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    load_packed_block(a_block, packed_a, a_packing, a_strip, block);
    load_packed_rhs(b_block, packed_b, b_packing, b_strip, block);
    multiply_blocks(&tile, a_block, b_block);
  }

  const Output out = OUTPUT(batch, m, n, k);
  remove_zero_points(&tile, out);
  store_tile(out, &tile, row, column, LANES);
}
