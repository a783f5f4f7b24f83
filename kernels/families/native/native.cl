// Each work item computes an M0 by N0 tile of C from A and B as they are.

__kernel void gemm_native(INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, const uint m, const uint n,
                          const uint k) {
  const uint column = get_global_id(0) * N0, row = get_global_id(1) * M0, batch = get_global_id(2);
  if (column >= n || row >= m) return;

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Input b = INPUT(b, batch, n, TRANS_B);
  const Output out = OUTPUT_FROM(batch, row, m, n, k);
  Tile tile;
  clear_tile(&tile);
  multiply_directly(&tile, a, b, row, column, DEPTH(k), 0, CEIL_DIV(DEPTH(k), K0), 1);

  remove_zero_points(&tile, out);
  store_tile(out, &tile, 0, column, LANES);
}
