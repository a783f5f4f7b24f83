// A work-group multiplies its rows by VECTORS strips on Hopper's tensor cores, in slabs of STEPS steps along K. Its
// 48 KB of local memory all go to a ring of STAGES slabs of B, which fill in the background. A stays
// in registers, and is loaded AHEAD slabs before its turn.

#define SLAB_FRAGMENTS (STEPS * STEP_FRAGMENTS)

typedef struct {
  __local Fragment (*slabs)[SLAB_FRAGMENTS];
  __local MBarrier* filled;    // for each stage
  __local MBarrier* finished;  // a phase for each slab
  const __global Fragment* panel;
  uint2 share;      // this work-group's slabs
  uint stage, lap;  // of the next slab to be multiplied
} Ring;

INLINE void start_filling(const Ring* ring, const uint stage, const uint slab) {
  copy_if(get_local_id(0) == 0 && slab < ring->share.y, ring->slabs[stage], ring->panel + (size_t)slab * SLAB_FRAGMENTS,
          SLAB_FRAGMENTS, ring->filled + stage);
}

INLINE void start_ring(const Ring* ring) {
  if (get_local_id(0) == 0) {
    UNROLL for (int stage = 0; stage < STAGES; ++stage) init_mbarrier(ring->filled + stage, 1);
    init_mbarrier(ring->finished, 4 * WARPGROUPS);
    fence_for_async_proxy();
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int stage = 0; stage < STAGES - 1; ++stage) start_filling(ring, stage, ring->share.x + stage);
}

// Sets the tensor cores to work on a slab. `a` is then free to be loaded again.
INLINE void start_multiplying(Tile* tile, const Ring* ring, Fragment a[STEPS][M0]) {
  uint4 operands[2 * STEPS][M0 / 2];
  UNROLL for (int s = 0; s < STEPS; ++s) {
    add_to_row_sums(tile, a[s]);
    UNROLL for (int i = 0; i < M0; i += 2) {
      operands[2 * s][i / 2] = own_copy(a_operand(a[s], i, false));
      operands[2 * s + 1][i / 2] = own_copy(a_operand(a[s], i, true));
    }
  }
  await_phase(ring->filled + ring->stage, ring->lap);
  begin_wgmmas();
  UNROLL for (int turn = 0; turn < 2 * STEPS; ++turn) {
    UNROLL for (int i = 0; i < M0; i += 2) {
      UNROLL for (int v = 0; v < VECTORS; v += 2) {
        wgmma(tile, i, v, operands[turn][i / 2], ring->slabs[ring->stage],
              turn / 2 * STEP_FRAGMENTS + v * BLOCK_FRAGMENTS + turn % 2 * 2);
      }
    }
  }
  end_wgmmas();
}

// Refills the stage of the slab before, once all have finished with it. So one warpgroup can be a slab ahead of
// another, and the tensor cores always have work.
INLINE void finish_multiplying(Tile* tile, Ring* ring, const uint slab) {
  await_phase(ring->finished, slab - ring->share.x - 1);
  start_filling(ring, ring->stage == 0 ? STAGES - 1 : ring->stage - 1, slab + STAGES - 1);
  await_wgmmas(tile);
  arrive_if(get_local_id(0) % 32 == 0, ring->finished);
  ring->lap += ring->stage == STAGES - 1;
  ring->stage = ring->stage == STAGES - 1 ? 0 : ring->stage + 1;
}

INLINE void load_slab(Fragment fragments[STEPS][M0], const Input a, const uint slab) {
  UNROLL for (int s = 0; s < STEPS; ++s) load_step(fragments[s], a, slab * STEPS + s);
}

#if TILE_HAS_BIASES
// A small GEMM would wait at its end for the bias, and the loop has no registers for all that an item needs of it. So
// the items of a warp each carry a share.
typedef struct {
  uint pairs[VECTORS / 2];
} BiasShare;

INLINE BiasShare load_bias_share(const __global Final* bias, const uint n) {
  BiasShare share;
  UNROLL for (int j = 0; j < VECTORS / 2; ++j) {
    const uint pair = (get_global_id(1) * VECTORS + 2 * j) * STRIP_COLUMNS / 2 + get_local_id(0) % 32;
    share.pairs[j] = pair < n / 2 ? load_now((const __global uint*)bias + pair) : 0;
  }
  return share;
}

INLINE void spread_biases(Tile* tile, const BiasShare share) {
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    uint pairs[4];
    UNROLL for (int w = 0; w < 4; ++w) pairs[w] =
        shuffle_from(share.pairs[v / 2], v % 2 * 16 + 4 * place_in_quad() + w);
    tile->biases[v] = GATHER(uint, 4, pairs);
  }
}
#endif

__kernel __attribute__((reqd_work_group_size(128 * WARPGROUPS, 1, 1))) void gemm_wgmma(
    INPUT_PARAMETERS(a), const __global Fragment* restrict packed_b, const uint b_is_batched, OUTPUT_PARAMETERS,
    SPLIT_PARAMETERS, const uint m, const uint n, const uint k) {
  __local Fragment stages[STAGES][SLAB_FRAGMENTS] __attribute__((aligned(1024)));
  __local MBarrier mbarriers[STAGES + 1];
  __local uint spare;
  const Split split = SPLIT;
  const uint batch = batch_of(split), slab_count = CEIL_DIV(k, STEPS * STEP_K);
  const uint2 slabs = share_of(split, slab_count);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const __global Fragment* panel = panel_of(packed_b, b_is_batched ? batch : 0, slab_count * STEPS);
  Ring ring = {stages, mbarriers, mbarriers + STAGES, panel, slabs, 0, 0};
  start_ring(&ring);
  Tile tile;
  clear_tile(&tile);
#if TILE_HAS_BIASES
  const BiasShare bias_share = load_bias_share(float_bias, n);
#endif

  const uint whole = min(slabs.y, whole_steps(a, k) / STEPS);
  uint slab = slabs.x;
  if (slab + AHEAD <= whole) {
    Fragment fragments[AHEAD][STEPS][M0];
    UNROLL for (int turn = 0; turn < AHEAD; ++turn) load_slab(fragments[turn], a, slab + turn);
    UNROLL_BY(1) for (; slab + AHEAD <= whole; slab += AHEAD) {
      UNROLL for (int turn = 0; turn < AHEAD; ++turn) {
        start_multiplying(&tile, &ring, fragments[turn]);
        load_slab(fragments[turn], a, min(slab + turn + AHEAD, whole - 1));
        finish_multiplying(&tile, &ring, slab + turn);
      }
    }
  }
  UNROLL_BY(1) for (; slab < slabs.y; ++slab) {
    Fragment fragments[STEPS][M0];
    UNROLL for (int s = 0; s < STEPS; ++s) load_padded_step(fragments[s], a, slab * STEPS + s, k);
    start_multiplying(&tile, &ring, fragments);
    finish_multiplying(&tile, &ring, slab);
  }

#if TILE_HAS_BIASES
  spread_biases(&tile, bias_share);
#endif
  const Output out = OUTPUT_FROM(batch, quad_row(), m, n, k);
  remove_quad_zero_points(&tile, out, panel, slab_count * STEPS, part_of(split) == 0);
  store_part(out, split, &tile, 0, first_column(), STRIP_COLUMNS, &spare);
}
