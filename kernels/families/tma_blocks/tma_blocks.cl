// Weights in blocks on Hopper's tensor cores, which compute the transpose of C. A warp has one panel of slabs.cl, and
// expands one block of it in its registers while the block before is being multiplied. All share the TILE_M rows of A,
// which the tensor cores read from the ring.

INLINE const __global Slab* panel_at(const Ring* ring, const uint batch, const uint column) {
  return (const __global Slab*)ring->b.in.data +
         first_slab_of(batch * ring->b.batch_stride, column / PANEL_COLUMNS, ring->b.in.extent, ring->depth);
}

// An item has the engine copy one panel's slab. Past the edge the last panel repeats.
INLINE void load_b(const Ring* ring, const Unit unit, const uint slab) {
  const uint panel = get_local_id(0) % 32, column = min(unit.column + panel * PANEL_COLUMNS, ring->b.in.extent - 1);
  if (panel < WARPS) {
    expect_bytes(filled(ring), sizeof(Slab));
    copy_bytes((__local Slab*)b_room(ring) + panel, panel_at(ring, unit.batch, column) + slab, sizeof(Slab),
               filled(ring));
  }
}

INLINE float element_of_b(const Ring* ring, const uint batch, const uint column, const uint k) {
  return exact_weight(panel_at(ring, batch, column), column % PANEL_COLUMNS, k);
}

// A lies along k in its own order, so item t needs pair t of each of its quad's four fragments.
typedef struct {
  Pair pairs[4];
  Scales scales;
} Weights;

INLINE void read_weights(Weights* weights, const __local Slab* slab) {
  const uint quad = get_local_id(0) % 32 / 4, pair = get_local_id(0) % 4;
  UNROLL for (int fragment = 0; fragment < 4; ++fragment) {
    UNROLL for (int w = 0; w < LOW_BITS / 4; ++w) {
      weights->pairs[fragment].low[w] = slab->low[w][slot_of(4 * quad + fragment)][pair];
    }
#if HIGH_BITS
    weights->pairs[fragment].high = slab->high[high_place(0, pair).x][4 * quad + fragment];
#endif
  }
  weights->scales = slab->scales[quad];
}

// An item has two columns of many rows. A warp passes STAGED_ROWS of them at a time through local memory, after which
// each item has M0 rows by LANES columns.
#define STAGED_ROWS (TILE_M < 64 ? TILE_M : 64)
#define STAGED_FOURS (STAGED_ROWS * PANEL_COLUMNS / 4)

// Of four columns. The places differ by row, so that neither side has a bank conflict.
INLINE uint staged_place(const uint row, const uint four) { return (row * 4 + four) ^ (row / 2 % 4 * 2 + row / 8 % 2); }

INLINE void store_sums(const Output out, const Ring* ring, const Unit unit, const FourSums* sums,
                       __local FourSums* staged, const uint first_column) {
  const uint item = opaque(get_local_id(0)) % 32, quad = item / 4, row = item / 2 * M0;
  UNROLL for (int first_row = 0; first_row < TILE_M; first_row += STAGED_ROWS) {
    UNROLL for (int j = 0; j < TILE_M / 8; ++j) {
      if (8 * j / STAGED_ROWS != first_row / STAGED_ROWS) continue;
      const uint even_row = 8 * j % STAGED_ROWS + item % 4 * 2;
      ((__local float2*)(staged + staged_place(even_row, quad / 2)))[quad % 2] = sums[j].even;
      ((__local float2*)(staged + staged_place(even_row + 1, quad / 2)))[quad % 2] = sums[j].odd;
    }
    sync_warp();
    Tile tile;
    UNROLL for (int i = 0; i < M0; ++i) {
      const uint place = staged_place((row + i) % STAGED_ROWS, item % 2 * 2);
      tile.sums[i][0] = (Sums)(staged[place], staged[place ^ 1]);
    }
    sync_warp();
    const uint column = first_column + item % 2 * LANES;
    if (row < STAGED_ROWS && first_row + row < TILE_M && column < out.n) {
      redo_unless_finite(&tile, ring, unit.batch, unit.row + first_row + row, column, 0);
      store_tile(out, &tile, first_row + row, column, 0);
    }
  }
}

// `b_is_batched` is 0 or 1.
__kernel __attribute__((reqd_work_group_size(LOADERS + 32 * WARPS, 1, 1))) void gemm_tma_blocks(
    INPUT_PARAMETERS(a), const __global Element* restrict packed_b, const uint b_is_batched, OUTPUT_PARAMETERS,
    __global TensorMap* maps, PARTS_PARAMETERS, const uint m, const uint n, const uint k, SCHEDULE_PARAMETERS) {
  DECLARE_SUMS;
  LARGE_LOCAL_ARRAY(uchar, memory, STAGES * STAGE_BYTES + WARPS * STAGED_FOURS * sizeof(FourSums));
  __local RingControl control;
  const Schedule schedule = SCHEDULE(m, n, k);
  Ring ring = start_ring(memory, &control, maps, (Input)INPUT(a, 0, m, !TRANS_A), a_layout.z,
                         (Input){packed_b, 0, n, 1}, b_is_batched, k, schedule);
  if (is_loader()) return fill_ring(&ring, schedule);
  start_multiplying(&ring);

  const uint warp = multiplying_warp();
  FOR_EACH_UNIT(index, schedule) {
    const Unit unit = unit_at(schedule, index);
#if HAS_BIAS
    prefetch_columns(&ring, float_bias, sizeof(Final), unit);
#endif
    uint earlier_stage = 0;
    UNROLL_BY(1) for (uint slab = unit.slabs.x; slab < unit.slabs.y; ++slab) {
      await_slab(&ring);
      Weights weights;
      read_weights(&weights, (const __local Slab*)b_room(&ring) + warp);
      UNROLL for (int step = 0; step < SLAB_STEPS; ++step) {
        uint pairs[8];
        UNROLL for (int i = 0; i < 8; ++i) {
          pairs[i] = expand_pair(weights.pairs[i / 2], weights.scales, i / 2, get_local_id(0) % 4, step, i % 2);
        }
        begin_wgmmas();
        UNROLL for (int i = 0; i < 2; ++i) {
          multiply_held(GATHER(uint, 4, pairs + 4 * i),
                        descriptor_of(a_slab(&ring), A_BOXES, 0, step * BLOCK_K + 16 * i), !TRANS_A,
                        step > 0 || i > 0 || slab > unit.slabs.x);
        }
        end_wgmmas();
        await_earlier_wgmmas();
        if (step == 0 && slab > unit.slabs.x) release_stage(&ring, earlier_stage);
      }
      earlier_stage = ring.stage;
      advance(&ring);
    }
    FourSums sums[ITEM_FOURS];
    read_sums(sums);
    release_stage(&ring, earlier_stage);

    if (is_part(schedule, unit)) {
      const uint item = opaque(get_local_id(0)) % 32, pairs = pairs_inside(unit, m);
      __global FourSums* to =
          blocks_of_part(partial, schedule, unit, unit.part) + item % 4 * ROW_BLOCKS + 8 * warp + item / 4;
      UNROLL for (int j = 0; j < ITEM_FOURS; ++j) {
        if (4 * j + item % 4 < pairs) to[4 * j * ROW_BLOCKS] = sums[j].xzyw;
      }
      continue;
    }
    store_sums((Output)OUTPUT_FROM(unit.batch, unit.row, m, n, k), &ring, unit, sums,
               (__local FourSums*)(memory + STAGES * STAGE_BYTES) + warp * STAGED_FOURS,
               unit.column + warp * PANEL_COLUMNS);
  }
  add_parts((Output)OUTPUT(0, m, n, k), c_layout.z, &ring, schedule, partial, meetings);
}
