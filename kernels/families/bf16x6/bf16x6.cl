// Single precision on Hopper's tensor cores for bf16. A float is exactly the sum of three bf16, its high, middle and
// low terms. Of the nine products of two floats' terms, three are smaller than the rounding of a float, and six are
// needed.
//
// The tensor cores round their sums toward zero. So they sum only one slab at a time, with its small products first,
// and the ordinary units add the slabs. Where those are many, each starts from what the last addition lost, as in
// Kahan's summation. Both operands are scaled up, so that the terms of the smallest floats do not vanish. What
// overflows instead is left to redo.cl.
//
// A warpgroup has 64 rows, and splits them in its registers. The loaders split B in place: each eight lines of floats
// become eight lines of each term, which are half as long.

#define TERMS 3
#define SCALE 0x1p23f
#define UNSCALE (1 / SCALE / SCALE)
#define MOST_PLAIN_SLABS 128
#define STEP_K 16
#define TERM_LINE_BYTES 64
#define TERM_BYTES (8 * TERM_LINE_BYTES)
#define GROUP_BYTES (TERMS * TERM_BYTES)
#define GROUPS_AT_ONCE 4

// A word of each term, for two floats.
INLINE void split_pair(uint* terms, float2 rest) {
  rest *= SCALE;
  UNROLL for (int term = 0; term < TERMS; ++term) {
    terms[term] = nearest_bf16s(rest.x, rest.y);
    rest -= as_float2((uint2)(terms[term] << 16, terms[term] & 0xffff0000));
  }
}

// Each term of four pairs.
INLINE void split_pairs(uint4* terms, const float8 pairs) {
  uint words[4][TERMS];
  split_pair(words[0], pairs.s01);
  split_pair(words[1], pairs.s23);
  split_pair(words[2], pairs.s45);
  split_pair(words[3], pairs.s67);
  UNROLL for (int t = 0; t < TERMS; ++t) terms[t] = (uint4)(words[0][t], words[1][t], words[2][t], words[3][t]);
}

// The floats lie at the end of B's room, so the terms never catch up with those that are still to be read.
INLINE void prepare_b(const Ring* ring) {
  const uint item = get_local_id(0) % 32, line = item % 8, quarter = item / 8;
  const __local float4* from = (const __local float4*)b_slab(ring) + line * 8;
  __local uchar* to = b_room(ring) + line * TERM_LINE_BYTES + (quarter ^ line / 2) * 16;
  UNROLL_BY(1) for (int first = 0; first < TILE_N / 8; first += GROUPS_AT_ONCE) {
    float8 floats[GROUPS_AT_ONCE];
    UNROLL for (int i = 0; i < GROUPS_AT_ONCE; ++i, from += 64) {
      floats[i] = (float8)(from[2 * quarter ^ line], from[2 * quarter + 1 ^ line]);
    }
    sync_warp();
    UNROLL for (int i = 0; i < GROUPS_AT_ONCE; ++i, to += GROUP_BYTES) {
      uint4 terms[TERMS];
      split_pairs(terms, floats[i]);
      UNROLL for (int t = 0; t < TERMS; ++t) * (__local uint4*)(to + t * TERM_BYTES) = terms[t];
    }
  }
}

INLINE ulong term_of_b(const Ring* ring, const int term, const int k) {
  return descriptor_at(b_room(ring), term * TERM_BYTES + (TRANS_B ? 2 * k : k / 8 * GROUP_BYTES), TERM_LINE_BYTES,
                       GROUP_BYTES, TRANS_B ? 16 : SLAB_K / 8 * GROUP_BYTES);
}

INLINE float element_of_b(const Ring* ring, const uint batch, const uint column, const uint k) {
  return address(ring->b.in, column, k)[batch * ring->b.batch_stride];
}

// An item's rows are `row` and the next, which stand in an instruction as rows g and g + 8.
INLINE void split_a(uint4 terms[SLAB_K / STEP_K][TERMS], const Ring* ring, const uint row) {
  UNROLL for (int step = 0; step < SLAB_K / STEP_K; ++step) {
    const uint k = step * STEP_K + get_local_id(0) % 4 * 2;
    const float4 first = read_block(a_slab(ring), A_BOXES, row, k),
                 second = read_block(a_slab(ring), A_BOXES, row, k + 8);
    split_pairs(terms[step], (float8)(first.even, first.odd, second.even, second.odd));
  }
}

__kernel __attribute__((reqd_work_group_size(LOADERS + 32 * WARPS, 1, 1))) void gemm_bf16x6(
    INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, __global TensorMap* maps, PARTS_PARAMETERS,
    const uint m, const uint n, const uint k, SCHEDULE_PARAMETERS) {
  DECLARE_SUMS;
  LARGE_LOCAL_ARRAY(uchar, memory, STAGES * STAGE_BYTES);
  __local RingControl control;
  const Schedule schedule = SCHEDULE(m, n, k);
  Ring ring = start_ring(memory, &control, maps, (Input)INPUT(a, 0, m, !TRANS_A), a_layout.z,
                         (Input)INPUT(b, 0, n, TRANS_B), b_layout.z, k, schedule);
  if (is_loader()) return fill_ring(&ring, schedule);
  start_multiplying(&ring);

  const uint warp = multiplying_warp(), item = get_local_id(0) % 32, row = 16 * warp + item / 4 * M0;
  FOR_EACH_UNIT(index, schedule) {
    const Unit unit = unit_at(schedule, index);
#if HAS_BIAS
    prefetch_columns(&ring, float_bias, sizeof(Final), unit);
#endif
    const bool compensates = unit.slabs.y - unit.slabs.x > MOST_PLAIN_SLABS;
    FourSums sums[VECTORS] = {0};
    UNROLL for (int v = 0; v < VECTORS; ++v) write_sums(v, (FourSums)0);
    UNROLL_BY(1) for (uint slab = unit.slabs.x; slab < unit.slabs.y; ++slab) {
      await_slab(&ring);
      uint4 a[SLAB_K / STEP_K][TERMS];
      split_a(a, &ring, row);
      await_phase(ring.control->prepared + ring.stage, ring.lap);
      begin_wgmmas();
      UNROLL for (int order = TERMS - 1; order >= 0; --order) {
        UNROLL for (int term = 0; term <= order; ++term) {
          UNROLL for (int step = 0; step < SLAB_K / STEP_K; ++step) {
            multiply_held(a[step][term], term_of_b(&ring, order - term, step * STEP_K), TRANS_B,
                          compensates || order < TERMS - 1 || term > 0 || step > 0);
          }
        }
      }
      end_wgmmas();
      FourSums of_slab[VECTORS];
      read_sums(of_slab);
      release_stage(&ring, ring.stage);
      advance(&ring);
      if (compensates) {
        UNROLL for (int v = 0; v < VECTORS; ++v) {
          const FourSums added = sums[v] + of_slab[v] * UNSCALE - sums[v];
          sums[v] += added;
          write_sums(v, of_slab[v] - added * (1 / UNSCALE));
        }
      } else {
        UNROLL for (int v = 0; v < VECTORS; ++v) sums[v] += of_slab[v] * UNSCALE;
      }
    }

    if (is_part(schedule, unit)) {
      __global FourSums* to = blocks_of_part(partial, schedule, unit, unit.part) + row / 2 * ROW_BLOCKS + item % 4;
      if (unit.row + row < m) UNROLL for (int v = 0; v < VECTORS; ++v) to[4 * v] = sums[v];
      continue;
    }
    Tile tile;
    FOR_ALL_VECTORS(i, v, tile.sums[i][v] = i == 0 ? sums[v].lo : sums[v].hi);
    const uint column = unit.column + item % 4 * LANES;
    redo_unless_finite(&tile, &ring, unit.batch, unit.row + row, column, 8);
    store_tile((Output)OUTPUT_FROM(unit.batch, unit.row + row, m, n, k), &tile, 0, column, 8);
  }
  add_parts((Output)OUTPUT(0, m, n, k), c_layout.z, &ring, schedule, partial, meetings);
}
