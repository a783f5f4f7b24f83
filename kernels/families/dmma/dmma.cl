// Single precision on Hopper's tensor cores for doubles. They have the same peak as its ordinary units for floats, but
// come close to it with small tiles, since one instruction does the work of 32. Products are exact, and are added in
// double precision.
//
// A warp has 8 * M0 rows and VECTORS strips of 16 columns. Any row, k or column may stand at any place in an
// instruction, so item 4g + t reads blocks of two by two: at k = 2t, and at row M0 * g or column 2g. It then gets the
// sums of four adjacent columns.

#define STEP_K 8
#define STRIP_COLUMNS 16

// By pair of rows, by strip, and by the even or odd columns.
typedef double WideSums[M0 / 2][VECTORS][2][4];

INLINE void multiply_slab(WideSums sums, const Ring* ring, const uint row, const uint first_column) {
  const uint item = get_local_id(0) % 32;
  UNROLL for (int step = 0; step < SLAB_K; step += STEP_K) {
    const uint k = step + item % 4 * 2;
    double4 a[M0 / 2];
    UNROLL for (int i = 0; i < M0 / 2; ++i) a[i] = convert_double4(read_block(a_slab(ring), A_BOXES, row + 2 * i, k));
    UNROLL for (int v = 0; v < VECTORS; ++v) {
      const double4 b =
          convert_double4(read_block(b_slab(ring), B_BOXES, first_column + v * STRIP_COLUMNS + item / 4 * 2, k));
      UNROLL for (int i = 0; i < M0; ++i) dmma(sums[i / 2][v][i % 2], a[i / 2], i % 2 == 0 ? b.even : b.odd);
    }
  }
}

__kernel __attribute__((reqd_work_group_size(LOADERS + 32 * WARPS, 1, 1))) void gemm_dmma(
    INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, __global TensorMap* maps, PARTS_PARAMETERS,
    const uint m, const uint n, const uint k, SCHEDULE_PARAMETERS) {
  LARGE_LOCAL_ARRAY(uchar, memory, STAGES * STAGE_BYTES);
  __local RingControl control;
  const Schedule schedule = SCHEDULE(m, n, k);
  Ring ring = start_ring(memory, &control, maps, (Input)INPUT(a, 0, m, !TRANS_A), a_layout.z,
                         (Input)INPUT(b, 0, n, TRANS_B), b_layout.z, k, schedule);
  if (is_loader()) return fill_ring(&ring, schedule);
  start_multiplying(&ring);

  const uint warp = multiplying_warp(), item = get_local_id(0) % 32;
  const uint row = (warp / WARPS_N * 8 + item / 4) * M0, first_column = warp % WARPS_N * VECTORS * STRIP_COLUMNS;
  FOR_EACH_UNIT(index, schedule) {
    const Unit unit = unit_at(schedule, index);
#if HAS_BIAS
    prefetch_columns(&ring, float_bias, sizeof(Final), unit);
#endif
    WideSums wide = {0};
    UNROLL_BY(1) for (uint slab = unit.slabs.x; slab < unit.slabs.y; ++slab) {
      await_slab(&ring);
      multiply_slab(wide, &ring, row, first_column);
      finish_reading();
      release_stage(&ring, ring.stage);
      advance(&ring);
    }

    Tile tile;
    FOR_ALL_VECTORS(i, v, {
      const double* even = wide[i / 2][v][0] + i % 2 * 2;
      const double* odd = wide[i / 2][v][1] + i % 2 * 2;
      tile.sums[i][v] = (float4)((float)even[0], (float)odd[0], (float)even[1], (float)odd[1]);
    });
    if (is_part(schedule, unit)) {
      __global FourSums* to = blocks_of_part(partial, schedule, unit, unit.part) + first_column / 2 + item % 4 * 2;
      FOR_ALL_VECTORS(
          i, v, if (i % 2 == 0 && unit.row + row + i < m) {
            __global FourSums* blocks = to + (row + i) / 2 * ROW_BLOCKS + v * STRIP_COLUMNS / 2;
            blocks[0] = (float4)(tile.sums[i][v].lo, tile.sums[i | 1][v].lo);
            blocks[1] = (float4)(tile.sums[i][v].hi, tile.sums[i | 1][v].hi);
          });
      continue;
    }
    store_tile((Output)OUTPUT_FROM(unit.batch, unit.row + row, m, n, k), &tile, 0,
               unit.column + first_column + item % 4 * LANES, STRIP_COLUMNS);
  }
  add_parts((Output)OUTPUT(0, m, n, k), c_layout.z, &ring, schedule, partial, meetings);
}
