// For few rows, where the time goes into reading the weights. As in mma.cl, both operands go straight to registers, and
// the slices of a work-group take turns along K, SLABS slabs each.

typedef struct {
  Fragment a[SLAB_STEPS][QUAD_ROWS];
  Weights weights;
} Operands;

INLINE void multiply_slab(Tile* tile, const Operands* slab) {
  UNROLL for (int step = 0; step < SLAB_STEPS; ++step) {
    UNROLL for (int v = 0; v < VECTORS; ++v) {
      Fragment columns[2];
      expand(columns, &slab->weights, v, step);
      UNROLL for (int is_second = 0; is_second < 2; ++is_second) {
        UNROLL for (int i = 0; i < QUAD_ROWS; ++i) {
          const Fragment row = slab->a[step][i];
          mma(tile, 2 * i, v, 0, a_operand(columns, 0, is_second), is_second ? row.zw : row.xy);
        }
      }
    }
  }
}

__kernel __attribute__((reqd_work_group_size(32, WARPS_N, K_SLICES))) void gemm_mma_blocks(
    INPUT_PARAMETERS(a), const __global Slab* restrict packed_b, const uint b_is_batched, OUTPUT_PARAMETERS,
    SPLIT_PARAMETERS, const uint m, const uint n, const uint k) {
  __local ReductionBuffer reduction;
  __local uint spare;
  const Split split = SPLIT;
  const uint batch = batch_of(split), slice = get_local_id(2);
  const uint2 turns = share_of(split, CEIL_DIV(k, K_SLICES * SLABS * SLAB_K));

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Panels panels = panels_of(packed_b, b_is_batched ? batch : 0, n, k);
  Tile tile;
  clear_tile(&tile);

  const uint whole_turns = min(turns.y, whole_steps(a, k) / (K_SLICES * SLABS * SLAB_STEPS));
  uint turn = turns.x;
  UNROLL_BY(1) for (; turn < whole_turns; ++turn) {
    const uint first = (turn * K_SLICES + slice) * SLABS;
    Operands slabs[SLABS];
    UNROLL for (int s = 0; s < SLABS; ++s) load_weights(&slabs[s].weights, &panels, first + s);
    UNROLL for (int s = 0; s < SLABS * SLAB_STEPS; ++s) {
      load_step(slabs[s / SLAB_STEPS].a[s % SLAB_STEPS], a, first * SLAB_STEPS + s);
    }
    UNROLL for (int s = 0; s < SLABS; ++s) multiply_slab(&tile, &slabs[s]);
  }
  const uint end = min(turns.y * SLABS, CEIL_DIV(k, K_SLICES * SLAB_K));
  UNROLL_BY(1) for (uint round = turn * SLABS; round < end; ++round) {
    const uint index = round * K_SLICES + slice;
    Operands slab;
    load_weights(&slab.weights, &panels, min(index, (k - 1) / SLAB_K));
    UNROLL for (int s = 0; s < SLAB_STEPS; ++s) load_padded_step(slab.a[s], a, index * SLAB_STEPS + s, k);
    multiply_slab(&tile, &slab);
  }

  const Output out = OUTPUT_FROM(batch, slice == 0 ? first_row() : m, m, n, k);
  add_k_slices(&tile, reduction, slice, get_local_id(1) * 32 + get_local_id(0));
  if (slice == 0) redo_overflowed_sums(&tile, a, &panels, turns * (K_SLICES * SLABS), k);
  store_part(out, split, &tile, 0, first_column(), PANEL_COLUMNS, &spare);
}
