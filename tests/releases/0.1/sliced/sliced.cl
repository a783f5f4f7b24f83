__kernel void sliced(INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, SPLIT_PARAMETERS, uint m, uint n,
                     uint k) {
  __local Handed sums;
  __local uint spare;
  const Split split = SPLIT;
  const uint column = get_global_id(0) * N0, row = get_group_id(1), layer = get_local_id(1);
  const uint2 share = share_of(split, CEIL_DIV(k, K0));
  const Input lhs = INPUT(a, batch_of(split), m, true);
  const Input rhs = INPUT(b, batch_of(split), n, false);
  const Output output = OUTPUT(batch_of(split), m, n, k);
  Tile tile;
  clear_tile(&tile);
  if (column < n) multiply_directly(&tile, lhs, rhs, row, column, k, share.x + layer, share.y, LAYERS);
  remove_zero_points(&tile, output);
  add_layers(&tile, sums, layer, get_local_id(0));
  store_part(output, split, &tile, layer == 0 ? row : m, column, LANES, &spare);
}
