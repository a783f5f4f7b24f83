// For one or a few rows of A, where there are too few tiles of C to fill a device. The items of a column of the
// work-group share one M0 by N0 tile: each takes every K_SLICES-th block along K.

__kernel __attribute__((reqd_work_group_size(SLICE_ITEMS, K_SLICES, 1))) void gemv(INPUT_PARAMETERS(a),
                                                                                   INPUT_PARAMETERS(b),
                                                                                   OUTPUT_PARAMETERS, SPLIT_PARAMETERS,
                                                                                   const uint m, const uint n,
                                                                                   const uint k) {
  __local ReductionBuffer reduction;
  __local uint spare;
  const Split split = SPLIT;
  const uint column = get_global_id(0) * N0, row = get_group_id(1) * M0, batch = batch_of(split);
  const uint slice = get_local_id(1);
  const uint2 blocks = share_of(split, CEIL_DIV(DEPTH(k), K0));

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Input b = INPUT(b, batch, n, TRANS_B);
  const Output out = OUTPUT(batch, slice == 0 ? row : m, m, n, k);
  Tile tile;
  clear_tile(&tile);
  if (column < n) multiply_directly(&tile, a, b, row, column, DEPTH(k), blocks, slice, K_SLICES);

  remove_zero_points(&tile, out);
  add_k_slices(&tile, reduction, slice, get_local_id(0));
  store_part(out, split, &tile, column, LANES, &spare);
}
