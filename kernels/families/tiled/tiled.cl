// A work-group of WG_X by WG_Y items computes a TILE_M by TILE_N part of C. It walks K in slabs of TILE_K, which its
// items fetch together and share through local memory, as slab[k][x]. The next slab is already on its way from
// global memory while this one is multiplied.
//
// An item's rows are adjacent. Its vectors of columns lie WG_X vectors apart, so that neighbouring items read
// neighbouring local memory and write neighbouring parts of C.

#define TILE_M (M0 * WG_Y)
#define TILE_N (N0 * WG_X)
#define ITEMS (WG_X * WG_Y)
#define BUFFERS (1 + DOUBLE_BUFFER)

// Slabs are fetched in runs of four elements, along whichever dimension is contiguous in global memory.
#define RUNS(width) ((width)*TILE_K / 4)
#define RUNS_PER_ITEM(width) CEIL_DIV(RUNS(width), ITEMS)
// The padding spreads a run along k over different banks.
#define PITCH(width) ((width) + 4)

// The (x, k) in the slab where a run starts.
INLINE uint2 run_start(const Input in, const uint width, const uint run) {
  return in.k_contiguous ? (uint2)(run / (TILE_K / 4), run % (TILE_K / 4) * 4)
                         : (uint2)(run % (width / 4) * 4, run / (width / 4));
}

INLINE void fetch_slab(Value* fetched, const Input in, const int width, const uint item, const uint first_x,
                       const uint first_k, const uint depth) {
  const bool aligned = (size_t)in.data % (4 * ELEMENT_BYTES) == 0 && in.ld % 4 == 0;
  const bool inside = first_k + TILE_K <= depth && (in.k_contiguous || first_x + width <= in.extent);
  UNROLL for (int i = 0; i < RUNS_PER_ITEM(width); ++i) {
    const uint run = item + i * ITEMS;
    if (RUNS(width) % ITEMS != 0 && run >= RUNS(width)) continue;
    const uint2 start = run_start(in, width, run);
    const uint x = in.k_contiguous ? min(first_x + start.x, in.extent - 1) : first_x + start.x;
    const uint k = first_k + start.y;
    if (aligned && inside) {
      load_aligned_run(fetched + 4 * i, address(in, x, k), 4);
    } else {
      UNROLL for (int j = 0; j < 4; ++j) {
        const bool exists = in.k_contiguous ? k + j < depth : k < depth && x + j < in.extent;
        fetched[4 * i + j] = exists ? load_one(address(in, x, k) + j) : (Value)0;
      }
    }
  }
}

INLINE void share_slab(__local Value* slab, const Value* fetched, const Input in, const int width, const uint item) {
  UNROLL for (int i = 0; i < RUNS_PER_ITEM(width); ++i) {
    const uint run = item + i * ITEMS;
    if (RUNS(width) % ITEMS != 0 && run >= RUNS(width)) continue;
    const uint2 start = run_start(in, width, run);
    __local Value* to = slab + start.y * PITCH(width) + start.x;
    if (in.k_contiguous) {
      UNROLL for (int j = 0; j < 4; ++j) to[j * PITCH(width)] = fetched[4 * i + j];
    } else {
      *(__local WIDE(VALUE, 4)*)to = GATHER(VALUE, 4, fetched + 4 * i);
    }
  }
}

// Reads `count` values that start at a multiple of `count`. Slab rows are aligned to four values only.
INLINE void read_slab(Value* to, const __local Value* from, const int count) {
  if (count % 4 == 0) {
    UNROLL for (int at = 0; at < count; at += 4) SCATTER(4, *(const __local WIDE(BITS, 4)*)(from + at), to + at);
  } else if (count % 2 == 0) {
    UNROLL for (int at = 0; at < count; at += 2) SCATTER(2, *(const __local WIDE(BITS, 2)*)(from + at), to + at);
  } else {
    UNROLL for (int at = 0; at < count; ++at) to[at] = from[at];
  }
}

INLINE void multiply_slabs(Tile* tile, const __local Value* a_slab, const __local Value* b_slab) {
  UNROLL for (int k = 0; k < TILE_K; k += K0) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    UNROLL for (int j = 0; j < K0; ++j) {
      read_slab(a_block + j * M0, a_slab + (k + j) * PITCH(TILE_M), M0);
      UNROLL for (int v = 0; v < VECTORS; ++v) {
        read_slab(b_block + j * N0 + v * LANES, b_slab + (k + j) * PITCH(TILE_N) + v * WG_X * LANES, LANES);
      }
    }
    multiply_blocks(tile, a_block, b_block);
  }
}

__kernel __attribute__((reqd_work_group_size(WG_X, WG_Y, 1))) void gemm_tiled(INPUT_PARAMETERS(a), INPUT_PARAMETERS(b),
                                                                              OUTPUT_PARAMETERS, SPLIT_PARAMETERS,
                                                                              const uint m, const uint n,
                                                                              const uint k) {
  __local Value a_slabs[BUFFERS][TILE_K * PITCH(TILE_M)] __attribute__((aligned(16)));
  __local Value b_slabs[BUFFERS][TILE_K * PITCH(TILE_N)] __attribute__((aligned(16)));
  const uint item = get_local_id(1) * WG_X + get_local_id(0);
  const uint first_row = get_group_id(1) * TILE_M, first_column = get_group_id(0) * TILE_N;
  const uint row = get_local_id(1) * M0, column = get_local_id(0) * LANES;  // within the work-group's part
  const Split split = SPLIT;
  const uint batch = batch_of(split);
  const uint2 slabs = share_of(split, CEIL_DIV(DEPTH(k), TILE_K));

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Input b = INPUT(b, batch, n, TRANS_B);
  Value a_fetched[4 * RUNS_PER_ITEM(TILE_M)], b_fetched[4 * RUNS_PER_ITEM(TILE_N)];
  fetch_slab(a_fetched, a, TILE_M, item, first_row, slabs.x * TILE_K, DEPTH(k));
  fetch_slab(b_fetched, b, TILE_N, item, first_column, slabs.x * TILE_K, DEPTH(k));
  Tile tile;
  clear_tile(&tile);

  UNROLL_BY(1) for (uint slab = slabs.x; slab < slabs.y; ++slab) {
    const uint buffer = slab % BUFFERS;
    share_slab(a_slabs[buffer], a_fetched, a, TILE_M, item);
    share_slab(b_slabs[buffer], b_fetched, b, TILE_N, item);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slab + 1 < slabs.y) {
      fetch_slab(a_fetched, a, TILE_M, item, first_row, (slab + 1) * TILE_K, DEPTH(k));
      fetch_slab(b_fetched, b, TILE_N, item, first_column, (slab + 1) * TILE_K, DEPTH(k));
    }
    multiply_slabs(&tile, a_slabs[buffer] + row, b_slabs[buffer] + column);
#if !DOUBLE_BUFFER
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }

  const Output out = OUTPUT(batch, m, n, k);
  remove_zero_points(&tile, out);
  store_part(out, split, &tile, first_row + row, first_column + column, WG_X * LANES, (__local uint*)a_slabs);
}
