// Split-K within a work-group. It has K_SLICES slices of SLICE_ITEMS items, each of which sums a share of K. They then
// add their tiles in local memory.

typedef Sums ReductionBuffer[K_SLICES > 1 ? K_SLICES - 1 : 1][M0][VECTORS][K_SLICES > 1 ? SLICE_ITEMS : 1];

// Leaves the total in slice 0. In each round the upper half hands its sums to the lower half. An item writes once, so
// one barrier a round does. Few sums are added sooner in one round.
INLINE void add_k_slices(Tile* tile, __local ReductionBuffer reduction, const uint slice, const uint item) {
#if ADDS_IN_ONE_ROUND
  if (slice > 0) FOR_ALL_VECTORS(i, v, reduction[slice - 1][i][v][item] = tile->sums[i][v]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (slice > 0) return;
  UNROLL for (int other = 1; other < K_SLICES; ++other) {
    FOR_ALL_VECTORS(i, v, tile->sums[i][v] += reduction[other - 1][i][v][item]);
  }
#else
  for (uint upper = K_SLICES / 2; upper > 0; upper /= 2) {
    if (slice >= upper && slice < 2 * upper) {
      FOR_ALL_VECTORS(i, v, reduction[slice - 1][i][v][item] = tile->sums[i][v]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice < upper) {
      FOR_ALL_VECTORS(i, v, tile->sums[i][v] += reduction[slice + upper - 1][i][v][item]);
    }
  }
#endif
}
