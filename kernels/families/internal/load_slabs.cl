// What an item has of the weights of slabs.cl, and of C. A warp has 4 * M0 rows and VECTORS panels, and item t of a
// quad sums the t-th M0 of those rows. Dimension 0 of the grid counts the items of a warp and then the rows, and
// dimension 1 counts the warps along the columns.

#include "internal/expand.cl"

INLINE uint quad_in_warp(void) { return get_local_id(0) / 4; }
INLINE uint first_row(void) { return (get_group_id(0) * 4 + place_in_quad()) * M0; }
INLINE uint first_column(void) { return get_global_id(1) * VECTORS * PANEL_COLUMNS + 2 * quad_in_warp(); }

// An instruction has 8 rows. The items that load A share the instructions among LOADING_WARPS warps.
#define QUAD_ROWS (M0 / 2 / LOADING_WARPS)
INLINE uint instruction_of(const int i) { return i * LOADING_WARPS + get_local_id(1) % LOADING_WARPS; }

// Past the edge the last row repeats, which only reaches sums that are never stored.
INLINE uint row_of(const Input a, const int i) {
  const uint quad = quad_in_warp();
  return min(((uint)get_group_id(0) * 4 + quad / 2) * M0 + 2 * instruction_of(i) + quad % 2, a.extent - 1);
}

typedef struct {
  const __global Slab* first[VECTORS];
} Panels;

INLINE Panels panels_of(const __global Slab* packed, const uint batch, const uint n, const uint k) {
  Panels panels;
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const uint panel = min((uint)get_global_id(1) * VECTORS + v, (n - 1) / PANEL_COLUMNS);
    panels.first[v] = packed + first_slab_of(batch, panel, n, k);
  }
  return panels;
}

// An item's part of one slab of each panel.
typedef struct {
  Pair pairs[VECTORS][4];
  Scales scales[VECTORS];
} Weights;

INLINE void load_weights(Weights* weights, const Panels* panels, const uint index) {
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const __global Slab* slab = panels->first[v] + index;
    UNROLL for (int w = 0; w < LOW_BITS / 4; ++w) {
      const uint4 words = load_once((const __global uint4*)slab->low[w][slot_of(get_local_id(0))]);
      UNROLL for (int pair = 0; pair < 4; ++pair) weights->pairs[v][pair].low[w] = words[pair];
    }
#if HIGH_BITS
    UNROLL for (int pair = 0; pair < 4; ++pair) {
      weights->pairs[v][pair].high = slab->high[high_place(0, pair).x][get_local_id(0)];
    }
#endif
    weights->scales[v] = slab->scales[quad_in_warp()];
  }
}

// The fragments of the item's two columns of panel v, as halves.
INLINE void expand(Fragment columns[2], const Weights* weights, const int v, const int step) {
  UNROLL for (int column = 0; column < 2; ++column) {
    uint pairs[4];
    UNROLL for (int pair = 0; pair < 4; ++pair) {
      pairs[pair] = expand_pair(weights->pairs[v][pair], weights->scales[v], place_in_quad(), pair, step, column);
    }
    columns[column] = GATHER(uint, 4, pairs);
  }
}

// A weight beyond the range of halves leaves no finite sum in its column. No trained model has one, so such an item
// simply sums its share of K again in single precision, without the tensor cores. That share is the slabs [x, y).
INLINE void redo_overflowed_sums(Tile* tile, const Input a, const Panels* panels, const uint2 slabs, const uint depth) {
  float first_sums = 0;
  UNROLL for (int v = 0; v < VECTORS; ++v) first_sums += tile->sums[0][v].x + tile->sums[0][v].y;
  if (isfinite(first_sums)) return;

  FOR_ALL_VECTORS(i, v, tile->sums[i][v] = 0);
  UNROLL_BY(1) for (uint k = slabs.x * SLAB_K; k < min(slabs.y * SLAB_K, depth); ++k) {
    float2 weights[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; ++v) {
      weights[v] = (float2)(exact_weight(panels->first[v], 2 * quad_in_warp(), k),
                            exact_weight(panels->first[v], 2 * quad_in_warp() + 1, k));
    }
    UNROLL for (int i = 0; i < M0; ++i) {
      const float value = load_one(clamped_address(a, opaque(first_row()) + i, k));
      UNROLL for (int v = 0; v < VECTORS; ++v) tile->sums[i][v] += value * weights[v];
    }
  }
}
