// For one or a few rows of A, where there are too few tiles of C to fill a device. The WG_Y items of a column of the
// work-group share one M0 by N0 tile: each takes every WG_Y-th block along K, and they add up in local memory.

__kernel __attribute__((reqd_work_group_size(WG_X, WG_Y, 1))) void gemv(INPUT_PARAMETERS(a), INPUT_PARAMETERS(b),
                                                                        OUTPUT_PARAMETERS,
                                                                        __global Sum* restrict partial, const uint m,
                                                                        const uint n, const uint k) {
  const uint column = get_global_id(0) * N0, row = get_group_id(1) * M0, batch = get_group_id(2) / SPLIT_K;
  const uint x = get_local_id(0), y = get_local_id(1);
  const uint2 blocks = share_of(CEIL_DIV(DEPTH(k), K0), get_group_id(2) % SPLIT_K);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Input b = INPUT(b, batch, n, TRANS_B);
  const Output out = OUTPUT(batch, m, n, k);
  Tile tile;
  clear_tile(&tile);
  if (column < n) multiply_directly(&tile, a, b, row, column, DEPTH(k), blocks.x + y, blocks.y, WG_Y);
  remove_zero_points(&tile, out);

#if WG_Y > 1
  // In each round the upper half hands its sums to the lower half. An item writes once, so one barrier a round does.
  __local WIDE(SUM, LANES) handed[M0][VECTORS][WG_Y][WG_X];
  for (uint upper = WG_Y / 2; upper > 0; upper /= 2) {
    if (y >= upper && y < 2 * upper) {
      FOR_EACH_VECTOR (i, v) handed[i][v][y][x] = tile.sums[i][v].vector;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y < upper) {
      FOR_EACH_VECTOR (i, v) tile.sums[i][v].vector += handed[i][v][y + upper][x];
    }
  }
#endif
  if (y == 0) store_part(out, partial, get_global_size(0) * N0, get_group_id(2), &tile, row, column, LANES);
}
