// Splitting K among SPLIT_K work-groups gives a small output enough work to fill a large device. Each part leaves its
// sums in `partial`, as [batch][part][row][column] with rows padded to whole tiles, and reduce.cl adds them up.

// The share of `count` steps along K that falls to `part`: [x, y).
INLINE uint2 share_of(const uint count, const uint part) {
  const uint each = CEIL_DIV(count, SPLIT_K);
  return (uint2)(min(part * each, count), min(part * each + each, count));
}

// `plane` is batch * SPLIT_K + part.
INLINE void store_part(const Output out, __global Sum* partial, const size_t partial_ld, const size_t plane,
                       const Tile* tile, const uint row, const uint column, const uint column_step) {
#if SPLIT_K == 1
  store_tile(out, tile, row, column, column_step);
#else
  FOR_EACH_VECTOR (i, v) {
    __global Sum* to = partial + (plane * out.m + row + i) * partial_ld + column + v * column_step;
    if (row + i < out.m) *(__global WIDE(SUM, LANES)*)to = tile->sums[i][v].vector;
  }
#endif
}
