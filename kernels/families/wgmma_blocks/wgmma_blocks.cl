// For many rows, on Hopper's tensor cores. The warps of a work-group share their rows of A, which pass through local
// memory. Each expands its own weights for one step while the step before is being multiplied. A is loaded one slab
// before its turn, and the weights AHEAD slabs.

#define STEP_FRAGMENTS (4 * M0 * 4)
#define STAGE_FRAGMENTS (SLAB_STEPS * STEP_FRAGMENTS)

// A warp that has passed a slab's barrier may still be reading the slab before, so the next one needs a third stage.
#define STAGES 3

typedef struct {
  Fragment fragments[SLAB_STEPS][QUAD_ROWS];
} Rows;

INLINE void load_rows(Rows* rows, const Input a, const uint slab) {
  UNROLL for (int s = 0; s < SLAB_STEPS; ++s) load_step(rows->fragments[s], a, slab * SLAB_STEPS + s);
}

INLINE void share_rows(__local Fragment* stage, const Rows* rows) {
  UNROLL for (int s = 0; s < SLAB_STEPS; ++s) {
    UNROLL for (int i = 0; i < QUAD_ROWS; ++i) {
      store_for_wgmma(stage + s * STEP_FRAGMENTS + instruction_of(i) * 32, rows->fragments[s][i]);
    }
  }
  fence_for_async_proxy();
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Returns once the step before has ended.
INLINE void start_step(Tile* tile, const Weights* weights, const __local Fragment* stage, const int step) {
  Fragment columns[VECTORS][2];
  UNROLL for (int v = 0; v < VECTORS; ++v) expand(columns[v], weights, v, step);
  begin_wgmmas();
  UNROLL for (int is_second = 0; is_second < 2; ++is_second) {
    UNROLL for (int v = 0; v < VECTORS; ++v) {
      UNROLL for (int i = 0; i < M0; i += WGMMA_COLUMNS / 4) {
        wgmma(tile, i, v, a_operand(columns[v], 0, is_second), stage, step * STEP_FRAGMENTS + 16 * i + 2 * is_second);
      }
    }
  }
  end_wgmmas();
  await_earlier_wgmmas();
}

__kernel __attribute__((reqd_work_group_size(32, LOADING_WARPS, 1))) void gemm_wgmma_blocks(
    INPUT_PARAMETERS(a), const __global Slab* restrict packed_b, const uint b_is_batched, OUTPUT_PARAMETERS,
    SPLIT_PARAMETERS, const uint m, const uint n, const uint k) {
  LARGE_LOCAL_ARRAY(Fragment, stages, STAGES * STAGE_FRAGMENTS);
  __local uint spare;
  const Split split = SPLIT;
  const uint batch = batch_of(split);
  const uint2 slabs = share_of(split, CEIL_DIV(k, SLAB_K));

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Panels panels = panels_of(packed_b, b_is_batched ? batch : 0, n, k);
  Tile tile;
  clear_tile(&tile);

  const uint whole = min(slabs.y, whole_steps(a, k) / SLAB_STEPS);
  uint slab = slabs.x;
  if (slab + AHEAD < whole) {
    Weights weights[AHEAD + 1];
    Rows rows;
    UNROLL for (int turn = 0; turn < AHEAD; ++turn) load_weights(&weights[turn], &panels, slab + turn);
    load_rows(&rows, a, slab);
    UNROLL_BY(1) for (; slab + AHEAD < whole; slab += AHEAD + 1) {
      UNROLL for (int turn = 0; turn <= AHEAD; ++turn) {
        __local Fragment* stage = stages + (slab + turn) % STAGES * STAGE_FRAGMENTS;
        share_rows(stage, &rows);
        load_rows(&rows, a, min(slab + turn + 1, whole - 1));
        load_weights(&weights[(turn + AHEAD) % (AHEAD + 1)], &panels, min(slab + turn + AHEAD, whole - 1));
        UNROLL for (int s = 0; s < SLAB_STEPS; ++s) start_step(&tile, &weights[turn], stage, s);
      }
    }
    await_wgmmas(&tile);
  }
  UNROLL_BY(1) for (; slab < slabs.y; ++slab) {
    Weights weights;
    Rows rows;
    load_weights(&weights, &panels, slab);
    UNROLL for (int s = 0; s < SLAB_STEPS; ++s) load_padded_step(rows.fragments[s], a, slab * SLAB_STEPS + s, k);
    __local Fragment* stage = stages + slab % STAGES * STAGE_FRAGMENTS;
    share_rows(stage, &rows);
    UNROLL for (int s = 0; s < SLAB_STEPS; ++s) start_step(&tile, &weights, stage, s);
    await_wgmmas(&tile);
  }

  redo_overflowed_sums(&tile, a, &panels, slabs, k);
  const Output out = OUTPUT_FROM(batch, first_row(), m, n, k);
  store_part(out, split, &tile, 0, first_column(), PANEL_COLUMNS, &spare);
}
