// Each work item computes an M0 by N0 tile of C from A as it is and from the weights of internal/panels.cl. K_SLICES
// items share a tile, and take its blocks by turns.

// Unrolling lets the loads of a block overlap, if the tile leaves registers for them. Two steps share a word of Q4_0.
#if M0 * N0 <= (NVIDIA_SM ? 16 : 4)
#define STEPS_AT_ONCE 8
#elif NVIDIA_SM || IS_CPU
#define STEPS_AT_ONCE 2
#else
#define STEPS_AT_ONCE 1
#endif

// Mesa unrolls any loop whose length it knows.
#if defined(__SPIRV64__) && STEPS_AT_ONCE == 1
#define STEPS_IN_BLOCK(blocks_left) (min(blocks_left, 1U) * (BLOCK_K / K0))
#else
#define STEPS_IN_BLOCK(blocks_left) (BLOCK_K / K0)
#endif

// What an item has of four steps along K of a block.
typedef struct {
  Sums factors[VECTORS], addends[VECTORS];
  Words quants[VECTORS];
} Weights;

INLINE void load_factors(Weights* weights, const __global ushort* scales, const uint block, const uint k) {
  UNROLLED(v, VECTORS, {
    weights->factors[v] = factors_at(scales + v * LANES, block, has_second_factor(k));
    weights->addends[v] = factors_at(scales + v * LANES, block, 1);
  });
}

INLINE void load_quants(Weights* weights, const __global uint* block, const uint k) {
  UNROLLED(v, VECTORS, weights->quants[v] = four_quants_at(block + v * LANES, k));
}

INLINE void expand(Value* line, const Weights* weights, const uint i) {
  UNROLLED(v, VECTORS, {
    const Sums values = weights_at(weights->quants[v], i, weights->factors[v], weights->addends[v]);
    SCATTER(LANES, values, line + v * LANES);
  });
}

INLINE void multiply_weights(Tile* tile, const Input a, const uint row, const __global uint* quants,
                             const __global ushort* scales, const uint depth, const uint2 blocks, const uint slice) {
  const uint whole = min(blocks.y, whole_blocks(a, M0, row, depth) / (BLOCK_K / K0));
  Weights weights;

  // What is left after the whole blocks goes one k at a time, as in direct.cl.
  UNROLL_BY(1)
  for (uint k = max(blocks.x, whole) * BLOCK_K + slice; k < min(blocks.y * BLOCK_K, depth); k += K_SLICES) {
    Value a_line[M0], b_line[N0];
    UNROLLED(i, M0, a_line[i] = load_one(clamped_address(a, row + i, k)));
    load_factors(&weights, scales, k / BLOCK_K, k);
    load_quants(&weights, quants + (size_t)(k / BLOCK_K) * BLOCK_WORDS * PANEL, k % BLOCK_K / K0 * K0);
    expand(b_line, &weights, k % K0);
    multiply_lines(tile, a_line, b_line);
  }

  const uint first = blocks.x + slice;
  const __global Element* a_from = address(a, row, first * BLOCK_K);
  quants += (size_t)first * BLOCK_WORDS * PANEL;
  UNROLL_BY(1) for (uint block = first; block < whole; block += K_SLICES) {
    load_factors(&weights, scales, block, 0);
    UNROLL_BY(STEPS_AT_ONCE) for (uint step = 0; step < STEPS_IN_BLOCK(whole - block); ++step) {
      Value b_block[K0 * N0];
      if (step * K0 == BLOCK_K / 2 && has_second_factor(step * K0)) load_factors(&weights, scales, block, step * K0);
      load_quants(&weights, quants, step * K0);
      UNROLLED(j, K0, expand(b_block + j * N0, &weights, j));
      multiply_whole_block(tile, a, row, a_from, b_block);
      a_from += k_distance(a, K0);
    }
    a_from += k_distance(a, (K_SLICES - 1) * BLOCK_K);
    quants += K_SLICES * BLOCK_WORDS * PANEL;
  }
}

#if K_SLICES > 1 || MAY_SPLIT
#define WORK_GROUP __attribute__((reqd_work_group_size(WG_X, WG_Y, K_SLICES)))
#else
#define WORK_GROUP
#endif

__kernel WORK_GROUP void gemm_block_quantized(INPUT_PARAMETERS(a), const __global uint* restrict quants,
                                              const __global ushort* restrict scales, const uint b_is_batched,
                                              OUTPUT_PARAMETERS, SPLIT_PARAMETERS, const uint m, const uint n,
                                              const uint k) {
  __local ReductionBuffer reduction;
  __local uint spare;
  const Split split = SPLIT;
  const uint column = get_global_id(0) * N0, row = get_global_id(1) * M0, batch = batch_of(split);
  const uint slice = get_local_id(2);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const size_t first = first_block_of(b_is_batched ? batch : 0, column, n, k);
  const Output out = OUTPUT_FROM(batch, slice == 0 ? row : m, m, n, k);
  Tile tile;
  clear_tile(&tile);
  if (column < n && row < m) {
    multiply_weights(&tile, a, row, quants + first * BLOCK_WORDS * PANEL + column % PANEL,
                     scales + super_place(first) + column % PANEL, k, share_of(split, CEIL_DIV(k, BLOCK_K)), slice);
  }

  add_k_slices(&tile, reduction, slice, get_local_id(1) * WG_X + get_local_id(0));
  store_part(out, split, &tile, 0, column, LANES, &spare);
}
