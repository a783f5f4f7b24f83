// The tensor cores may overflow where single precision would not, or turn an infinity into NaN. Either leaves a sum
// that is not finite. Such a sum is rare, so its item simply works it out again, from A and the family's
// `element_of_b`.

INLINE float element_of_b(const Ring* ring, uint batch, uint column, uint k);

#define MAY_OVERFLOW 1

INLINE float redone(const Ring* ring, const uint batch, const uint row, const uint column) {
  float sum = 0;
  UNROLL_BY(1) for (uint k = 0; k < ring->depth && !isnan(sum); ++k) {
    sum += load_one(address(ring->a.in, row, k) + batch * ring->a.batch_stride) * element_of_b(ring, batch, column, k);
  }
  return sum;
}

#define TILE_SUMS (M0 * VECTORS * LANES)  // at most 64
#define SUM_NUMBER(x) tile->sums[(x) / (VECTORS * LANES)][(x) / LANES % VECTORS][(x) % LANES]

// The tile lies in C as it does for `store_tile`.
INLINE void redo_unless_finite(Tile* tile, const Ring* ring, const uint batch, const uint first_row,
                               const uint first_column, const uint column_step) {
  Sums zeros = 0;
  FOR_ALL_VECTORS(i, v, zeros += tile->sums[i][v] * 0);
  if (!any(isnan(zeros))) return;

  const uint m = ring->a.in.extent;
  ulong wanted = 0;
  UNROLL for (int x = 0; x < TILE_SUMS; ++x) wanted |= (ulong)!isfinite(SUM_NUMBER(x)) << x;
  UNROLL_BY(1) while (wanted != 0 && first_row < m) {
    const uint number = 63 - clz(wanted), row = first_row + number / (VECTORS * LANES);
    const uint column = first_column + number / LANES % VECTORS * column_step + number % LANES;
    wanted ^= 1UL << number;
    if (row >= m || column >= ring->b.in.extent) continue;
    const float sum = redone(ring, batch, row, column);
    UNROLL for (int x = 0; x < TILE_SUMS; ++x) SUM_NUMBER(x) = x == number ? sum : SUM_NUMBER(x);
  }
}
