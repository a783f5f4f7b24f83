// Splits K in two ways: among the K_SLICES items of a column of the work-group, and among several work-groups.

__kernel void sliced(INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, SPLIT_PARAMETERS, uint m, uint n,
                     uint k) {
  __local ReductionBuffer reduction;
  __local uint spare;
  const Split split = SPLIT;
  const uint column = get_global_id(0) * N0, row = get_group_id(1) * M0, slice = get_local_id(1);
  const uint2 share = share_of(split, CEIL_DIV(k, K0));
  const Input lhs = INPUT(a, batch_of(split), m, !TRANS_A);
  const Input rhs = INPUT(b, batch_of(split), n, TRANS_B);
  const Output output = OUTPUT(batch_of(split), m, n, k);
  Tile tile;
  clear_tile(&tile);
  if (column < n) multiply_directly(&tile, lhs, rhs, row, column, k, share.x + slice, share.y, K_SLICES);
  remove_zero_points(&tile, output);
  add_k_slices(&tile, reduction, slice, get_local_id(0));
  store_part(output, split, &tile, slice == 0 ? row : m, column, LANES, &spare);
}
