// Each work item computes an M0 by N0 tile of C from A as it is and from the packed B.

__kernel void gemm_reshaped_only_rhs(INPUT_PARAMETERS(a), PACKED_RHS packed_b, const uint b_is_batched,
                                     OUTPUT_PARAMETERS, const uint m, const uint n, const uint k) {
  const uint column = get_global_id(0) * N0, row = get_global_id(1) * M0, batch = get_global_id(2);
  if (column >= n || row >= m) return;

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Packing b_packing = {N0, H0, INTERLEAVE_RHS, TRANSPOSE_RHS};
  const Strip b_strip = locate_strip(b_packing, get_global_id(0), b_is_batched ? batch : 0, n, DEPTH(k));
  Tile tile;
  clear_tile(&tile);

  const uint whole = whole_blocks(a, M0, row, DEPTH(k));
  UNROLL_BY(UNROLL_K) for (uint block = 0; block < whole; ++block) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    load_block(a_block, a, M0, row, block * K0);
    load_packed_rhs(b_block, packed_b, b_packing, b_strip, block);
    multiply_blocks(&tile, a_block, b_block);
  }
  UNROLL_BY(1) for (uint block = whole; block < CEIL_DIV(DEPTH(k), K0); ++block) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    load_padded_block(a_block, a, M0, row, block * K0, DEPTH(k));
    load_packed_rhs(b_block, packed_b, b_packing, b_strip, block);
    multiply_blocks(&tile, a_block, b_block);
  }

  const Output out = OUTPUT(batch, m, n, k);
  remove_zero_points(&tile, out);
  store_tile(out, &tile, row, column, LANES);
}
