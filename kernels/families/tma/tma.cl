// Each warpgroup multiplies 64 rows by TILE_N columns on Hopper's tensor cores, which read both operands from the ring.

#define STEP_K (32 / ELEMENT_BYTES)

#if QUANTIZED
// An item adds an eighth of each of the rows that it will store.
INLINE void add_to_row_sums(Sum* row_sums, const __local uchar* slab, const uint warp) {
  const uint item = get_local_id(0) % 32;
  UNROLL for (int i = 0; i < M0; ++i) {
    const uint4 words = ((const __local uint4*)slab)[(warp * WARP_ROWS + item / 8 * M0 + i) * 8 + item % 8];
    row_sums[i] = add_bytes(words.x, add_bytes(words.y, add_bytes(words.z, add_bytes(words.w, row_sums[i]))));
  }
  finish_reading();
}

INLINE FourSums whole_row_sums(Sum* row_sums) {
  UNROLL for (int distance = 1; distance < 8; distance *= 2) {
    UNROLL for (int i = 0; i < M0; ++i) row_sums[i] += shuffle_from(row_sums[i], get_local_id(0) % 32 ^ distance);
  }
  return GATHER(SUM, 4, row_sums);
}

// For a part, whose sums stay as the instructions left them.
INLINE void remove_b_zero(FourSums* sums, const FourSums row_sums, const Sum b_zero) {
  const uint item = get_local_id(0) % 32, holder = item / 16 * 8 + item / 4 % 4;
  const uint2 two = item % 4 < 2 ? row_sums.lo : row_sums.hi;
  const Sum held = item % 2 == 0 ? two.x : two.y;
  const Sum upper = shuffle_from(held, holder), lower = shuffle_from(held, holder + 16);
  UNROLL for (int j = 0; j < ITEM_FOURS; ++j) sums[j] -= b_zero * (FourSums)(upper, upper, lower, lower);
}
#endif

// Turns to the copy that align_rows.cl has made of an operand. The usual case skips this, as it is `opaque`.
INLINE void take_aligned(Input* in, size_t* batch_stride, const __global Element* copy, const uint depth) {
  const uint rows = in->k_contiguous ? in->extent : depth, columns = opaque(in->k_contiguous ? depth : in->extent);
  in->data = copy;
  in->ld = CEIL_DIV(columns, 16 / ELEMENT_BYTES) * (16 / ELEMENT_BYTES);
  if (*batch_stride != 0) *batch_stride = rows * in->ld;
}

__kernel __attribute__((reqd_work_group_size(LOADERS + 32 * WARPS, 1, 1))) void gemm_tma(
    INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, const __global Element* aligned_a,
    const __global Element* aligned_b, __global TensorMap* maps, PARTS_PARAMETERS, const uint m, const uint n,
    const uint k, SCHEDULE_PARAMETERS) {
  DECLARE_SUMS;
  LARGE_LOCAL_ARRAY(uchar, memory, STAGES * STAGE_BYTES + WARPS * STAGED_BYTES);
  __local RingControl control;
  const Schedule schedule = SCHEDULE(m, n, k);
  Input a = INPUT(a, 0, m, !TRANS_A), b = INPUT(b, 0, n, TRANS_B);
  size_t a_stride = a_layout.z, b_stride = b_layout.z;
  if (aligned_a != 0) take_aligned(&a, &a_stride, aligned_a, k);
  if (aligned_b != 0) take_aligned(&b, &b_stride, aligned_b, k);
  Ring ring = start_ring(memory, &control, maps, a, a_stride, b, b_stride, k, schedule);
  if (is_loader()) return fill_ring(&ring, schedule);
#if MAY_MAP_OUTPUT
  const bool maps_output = map_output(&ring, (Output)OUTPUT(0, m, n, k), c_layout.z);
#endif
  start_multiplying(&ring);

  const uint warp = shuffle_from(multiplying_warp(), 0);  // the compiler then knows that a warp agrees on it
  FOR_EACH_UNIT(index, schedule) {
    const Unit unit = unit_at(schedule, index);
#if QUANTIZED
    prefetch_columns(&ring, column_sums(&ring, unit.batch), sizeof(Sum), unit);
    prefetch_columns(&ring, bias, sizeof(Sum), unit);
#endif
#if HAS_BIAS
    prefetch_columns(&ring, float_bias, sizeof(Final), unit);
#endif
    const uint row = unit.row + warp * WARP_ROWS, item = opaque(get_local_id(0)) % 32;
#if HAS_RESIDUAL || HAS_GATE
    prefetch_rows(&ring, (Output)OUTPUT_FROM(unit.batch, row, m, n, k), unit.column);
#endif
    Sum row_sums[M0] = {0};
    uint earlier_stage = 0;
    UNROLL_BY(1) for (uint slab = unit.slabs.x; slab < unit.slabs.y; ++slab) {
      await_slab(&ring);

      begin_wgmmas();
      UNROLL for (int step = 0; step < SLAB_K; step += STEP_K) {
        multiply_described(descriptor_of(a_slab(&ring), A_BOXES, warp / 4 * 64, step),
                           descriptor_of(b_slab(&ring), B_BOXES, 0, step), step > 0 || slab > unit.slabs.x);
      }
      end_wgmmas();
#if QUANTIZED
      if (B_ZERO != 0) add_to_row_sums(row_sums, a_slab(&ring), warp);
#endif
      await_earlier_wgmmas();
      if (slab > unit.slabs.x) release_stage(&ring, earlier_stage);
      earlier_stage = ring.stage;
      advance(&ring);
    }
    FourSums sums[ITEM_FOURS + QUANTIZED];  // with the sums of rows of A
    read_sums(sums);
    release_stage(&ring, earlier_stage);

#if QUANTIZED
    sums[ITEM_FOURS] = whole_row_sums(row_sums);
#endif
    if (is_part(schedule, unit)) {
#if QUANTIZED
      remove_b_zero(sums, sums[ITEM_FOURS], B_ZERO);
#endif
      __global FourSums* to =
          blocks_of_part(partial, schedule, unit, unit.part) + (8 * warp + item / 4) * ROW_BLOCKS + item % 4;
      if (row + item / 4 < m) UNROLL for (int j = 0; j < ITEM_FOURS; ++j) to[4 * j] = sums[j];
      continue;
    }
    const Output out = OUTPUT_FROM(unit.batch, row, m, n, k);
    __local uchar* staged = memory + STAGES * STAGE_BYTES + warp * STAGED_BYTES;
#if MAY_MAP_OUTPUT
    if (maps_output) {
      await_phase(&control.output_mapped, 0);
      store_boxes(out, sums, staged, ring.maps + C_MAP, (uint3)(unit.column, row, unit.batch));
      continue;
    }
#endif

    store_sums(out, &ring, unit, sums, (__local FourSums*)staged);
  }
  add_parts((Output)OUTPUT(0, m, n, k), c_layout.z, &ring, schedule, partial, meetings);
#if MAY_MAP_OUTPUT
  AWAIT_STORED_BOXES(0);
#endif
}
