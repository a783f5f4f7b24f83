// Each work item computes an M0 by N0 tile of C from A as it is and from the packed B.

__kernel void gemm_reshaped_only_rhs(INPUT_PARAMETERS(a), PACKED_RHS packed_b, const uint b_is_batched,
                                     OUTPUT_PARAMETERS, const uint m, const uint n, const uint k) {
  const uint column = get_global_id(0) * N0, row = get_global_id(1) * M0, batch = get_global_id(2);
  if (column >= n || row >= m) return;

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Packing b_packing = {N0, H0, INTERLEAVE_RHS, TRANSPOSE_RHS};
  const Strip b_strip = locate_strip(b_packing, get_global_id(0), b_is_batched ? batch : 0, n, DEPTH(k));
  const __global Element* a_from = address(a, row, 0);
  RhsPlace b_from = first_rhs_block(packed_b, b_strip);
  const Output out = OUTPUT_FROM(batch, row, m, n, k);
  Tile tile;
  clear_tile(&tile);

  const uint whole = whole_blocks(a, M0, row, DEPTH(k));
  UNROLL_BY(UNROLL_K) for (uint block = 0; block < whole; ++block) {
    Value b_block[K0 * N0];
    load_rhs_block(b_block, packed_b, b_packing, b_from);
    multiply_whole_block(&tile, a, row, a_from, b_block);
    a_from += k_distance(a, K0);
    b_from = after_blocks(b_from, b_packing, 1);
  }
  UNROLL_BY(1) for (int left = DEPTH(k) - whole * K0; left > 0; left -= K0) {
    Value b_block[K0 * N0];
    load_rhs_block(b_block, packed_b, b_packing, b_from);
    multiply_padded_block(&tile, a, row, a_from, left, b_block);
    a_from += k_distance(a, K0);
    b_from = after_blocks(b_from, b_packing, 1);
  }

  remove_zero_points(&tile, out);
  store_tile(out, &tile, 0, column, LANES);
}
