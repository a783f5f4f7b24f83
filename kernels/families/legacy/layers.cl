// A work-group of LAYERS layers, each of LAYER_ITEMS items. The layers share K, and add their tiles in local memory.

typedef WIDE(SUM, LANES) Handed[LAYERS > 1 ? LAYERS - 1 : 1][M0][VECTORS][LAYERS > 1 ? LAYER_ITEMS : 1];

// Leaves the total in layer 0. In each round the upper half hands its sums to the lower half. An item writes once, so
// one barrier a round does.
INLINE void add_layers(Tile* tile, __local Handed handed, const uint layer, const uint item) {
  for (uint upper = LAYERS / 2; upper > 0; upper /= 2) {
    if (layer >= upper && layer < 2 * upper) {
      FOR_EACH_VECTOR (i, v) handed[layer - 1][i][v][item] = tile->sums[i][v].vector;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (layer < upper) {
      FOR_EACH_VECTOR (i, v) tile->sums[i][v].vector += handed[layer + upper - 1][i][v][item];
    }
  }
}
