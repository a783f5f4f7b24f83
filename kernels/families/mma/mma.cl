// Each warp multiplies 8 * M0 rows by VECTORS strips on the tensor cores. Both operands go straight from global memory
// to registers, so warps never wait for each other, and share data through the cache. The slices of a work-group take
// turns along K, STEPS steps each.

typedef struct {
  Fragment a[M0];
  Fragment b[4 * VECTORS];
} Step;

INLINE void load_b(Step* step, const __global Fragment* panel, const uint index) {
  const __global Fragment* own = panel + get_local_id(0) % 32 + (size_t)index * STEP_FRAGMENTS;
  UNROLL for (int x = 0; x < 4 * VECTORS; ++x) step->b[x] = own[32 * x];
}

INLINE void multiply_step(Tile* tile, const Step* step) {
  add_to_row_sums(tile, step->a);
  UNROLL for (int is_second = 0; is_second < 2; ++is_second) {
    UNROLL for (int i = 0; i < M0; i += 2) {
      UNROLL for (int x = 0; x < 4 * VECTORS; ++x) {
        mma(tile, i, x / 4, x % 4, a_operand(step->a, i, is_second), is_second ? step->b[x].zw : step->b[x].xy);
      }
    }
  }
}

__kernel __attribute__((reqd_work_group_size(32 * WARPS_M, WARPS_N, K_SLICES))) void gemm_mma(
    INPUT_PARAMETERS(a), const __global Fragment* restrict packed_b, const uint b_is_batched, OUTPUT_PARAMETERS,
    SPLIT_PARAMETERS, const uint m, const uint n, const uint k) {
  __local ReductionBuffer reduction;
  __local uint spare;
  const Split split = SPLIT;
  const uint batch = batch_of(split), slice = get_local_id(2);
  const uint turn_count = CEIL_DIV(k, K_SLICES * STEPS * STEP_K), step_count = turn_count * K_SLICES * STEPS;
  const uint2 turns = share_of(split, turn_count);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const __global Fragment* panel = panel_of(packed_b, b_is_batched ? batch : 0, step_count);
  Tile tile;
  clear_tile(&tile);
  PREFETCH_EPILOGUE(OUTPUT_FROM(batch, slice == 0 ? quad_row() : m, m, n, k), first_column(), STRIP_COLUMNS);

  const uint whole_turns = min(turns.y, whole_steps(a, k) / (K_SLICES * STEPS));
  uint turn = turns.x;
  UNROLL_BY(1) for (; turn < whole_turns; ++turn) {
    Step steps[STEPS];
    UNROLL for (int s = 0; s < STEPS; ++s) {
      load_step(steps[s].a, a, (turn * K_SLICES + slice) * STEPS + s);
      load_b(&steps[s], panel, (turn * K_SLICES + slice) * STEPS + s);
    }
    UNROLL for (int s = 0; s < STEPS; ++s) multiply_step(&tile, &steps[s]);
  }
  const uint end = min(turns.y * STEPS, CEIL_DIV(k, K_SLICES * STEP_K));
  UNROLL_BY(1) for (uint round = turn * STEPS; round < end; ++round) {
    Step step;
    load_b(&step, panel, round * K_SLICES + slice);
    load_padded_step(step.a, a, round * K_SLICES + slice, k);
    multiply_step(&tile, &step);
  }

  const Output out = OUTPUT_FROM(batch, slice == 0 ? quad_row() : m, m, n, k);
  remove_quad_zero_points(&tile, out, panel, step_count, part_of(split) == 0 && slice == 0);
  add_k_slices(&tile, reduction, slice, get_local_id(1) * 32 * WARPS_M + get_local_id(0));
  store_part(out, split, &tile, 0, first_column(), STRIP_COLUMNS, &spare);
}
