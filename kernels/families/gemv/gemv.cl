// For one or a few rows of A, where there are too few tiles of C to fill a device. The items of a column of the
// work-group share one M0 by N0 tile: each takes every K_SLICES-th block along K.

#if NVIDIA_SM && !TRANS_B && N0 * ELEMENT_BYTES >= 4 && N0 * ELEMENT_BYTES <= 16
// NVIDIA makes a wide load only where it is told that the address is aligned. If those of B are, this does the work of
// `multiply_whole_blocks` for as many whole turns of all slices as there are, and returns the block after them.
INLINE uint multiply_aligned(Tile* tile, const Input a, const Input b, const uint row, const uint column,
                             const uint depth, const uint2 blocks, const uint slice) {
  if (((size_t)b.data / ELEMENT_BYTES | b.ld | b.extent) % N0 != 0) return blocks.x;
  const uint turns = sub_sat(min(blocks.y, whole_blocks(a, M0, row, depth)), blocks.x) / K_SLICES;
  const __global Element* a_from = address(a, row, (blocks.x + slice) * K0);
  const __global Element* b_from = address(b, column, (blocks.x + slice) * K0);
  UNROLL_BY(UNROLL_K) for (uint turn = 0; turn < turns; ++turn) {
    Value b_block[K0 * N0];
    UNROLLED(j, K0, FETCH_ALIGNED(N0, b_block + j * N0, b_from + j * b.ld));
    multiply_whole_block(tile, a, row, a_from, b_block);
    a_from += k_distance(a, K_SLICES * K0);
    b_from += k_distance(b, K_SLICES * K0);
  }
  return blocks.x + turns * K_SLICES;
}
#else
#define multiply_aligned(tile, a, b, row, column, depth, blocks, slice) blocks.x
#endif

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
  uint2 blocks = share_of(split, CEIL_DIV(DEPTH(k), K0));

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Input b = INPUT(b, batch, n, TRANS_B);
  const Output out = OUTPUT_FROM(batch, slice == 0 ? row : m, m, n, k);
  Tile tile;
  clear_tile(&tile);
  if (column < n) {
    blocks.x = multiply_aligned(&tile, a, b, row, column, DEPTH(k), blocks, slice);
    const uint whole = whole_blocks_of_both(a, b, row, column, DEPTH(k), blocks.y);
    // Unlike in `multiply_directly`, all slices share what is left after the whole blocks.
    UNROLL_BY(1) for (uint i = max(blocks.x, whole) * K0 + slice; i < min(blocks.y * K0, DEPTH(k)); i += K_SLICES) {
      multiply_at(&tile, a, b, row, column, i);
    }
    multiply_whole_blocks(&tile, a, b, row, column, blocks.x + slice, whole, K_SLICES);
  }

  remove_zero_points(&tile, out);
  add_k_slices(&tile, reduction, slice, get_local_id(0));
  store_part(out, split, &tile, 0, column, LANES, &spare);
}
