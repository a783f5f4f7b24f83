// Each warp multiplies 8 * M0 rows by VECTORS strips on the tensor cores. Both operands go straight from global memory
// to registers, so warps never wait for each other, and share data through the cache. The slices of a work-group take
// turns along K, STEPS steps each. The family says how B is read.

typedef struct {
  Fragment a[M0];
  Fragment b[4 * VECTORS];
} Step;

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
    INPUT_PARAMETERS(a), RHS_PARAMETERS, OUTPUT_PARAMETERS, SPLIT_PARAMETERS, const uint m, const uint n,
    const uint k) {
  __local ReductionBuffer reduction;
  __local uint spare;
  const Split split = SPLIT;
  const uint batch = batch_of(split), slice = get_local_id(2);
  const uint turn_count = CEIL_DIV(k, K_SLICES * STEPS * STEP_K), step_count = turn_count * K_SLICES * STEPS;
  const uint2 turns = share_of(split, turn_count);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Rhs b = RHS(batch, step_count);
  Tile tile;
  clear_tile(&tile);
  PREFETCH_EPILOGUE(OUTPUT_FROM(batch, slice == 0 ? quad_row() : m, m, n, k), first_column(), STRIP_COLUMNS);

  const uint b_steps = loadable_steps_of_b(b, k);
  const uint whole_turns = min(turns.y, min(loadable_steps(a, M0, k), b_steps) / (K_SLICES * STEPS));
  uint turn = turns.x;
  UNROLL_BY(1) for (; turn < whole_turns; ++turn) {
    Step steps[STEPS];
    UNROLL for (int s = 0; s < STEPS; ++s) {
      const uint index = (turn * K_SLICES + slice) * STEPS + s;
      load_b(steps[s].b, b, index, k);
      load_fragments(steps[s].a, a, M0, quad_row(), index, k);
    }
    UNROLL for (int s = 0; s < STEPS; ++s) multiply_step(&tile, &steps[s]);
  }
  const uint end = min(turns.y * STEPS, CEIL_DIV(k, K_SLICES * STEP_K));
  UNROLL_BY(1) for (uint round = turn * STEPS; round < end; ++round) {
    const uint index = round * K_SLICES + slice;
    Step step;
    if (index < b_steps) {
      load_b(step.b, b, index, k);
    } else {
      gather_b(step.b, b, index, k);
    }
    load_padded_step(step.a, a, index, k);
    multiply_step(&tile, &step);
  }

  const Output out = OUTPUT_FROM(batch, slice == 0 ? quad_row() : m, m, n, k);
  finish_sums(&tile, out, b, step_count, part_of(split) == 0 && slice == 0);
  add_k_slices(&tile, reduction, slice, get_local_id(1) * 32 * WARPS_M + get_local_id(0));
  store_part(out, split, &tile, 0, first_column(), STRIP_COLUMNS, &spare);
}
