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

// Slabs are fetched in runs of four elements, along whichever dimension is contiguous in global memory. Each item has
// A_RUNS and B_RUNS of them.
#define RUNS(width) ((width)*TILE_K / 4)
// The padding spreads a run along k over different banks.
#define PITCH(width) ((width) + 4)

// The (x, k) in the slab where a run starts.
INLINE uint2 run_start(const Input in, const uint width, const uint run) {
  return in.k_contiguous ? (uint2)(run / (TILE_K / 4), run % (TILE_K / 4) * 4)
                         : (uint2)(run % (width / 4) * 4, run / (width / 4));
}

INLINE bool has_run(const int width, const uint run) { return RUNS(width) % ITEMS == 0 || run < RUNS(width); }

// The (x, k) in the matrix where a run starts, given those of the slab.
INLINE uint2 locate_run(const Input in, const int width, const uint run, const uint2 corner) {
  const uint2 start = corner + run_start(in, width, run);
  return (uint2)(in.k_contiguous ? min(start.x, in.extent - 1) : start.x, start.y);
}

INLINE void fetch_whole_run(Value* fetched, const Input in, const int width, const uint run, const uint2 corner) {
  if (!has_run(width, run)) return;
  const uint2 at = locate_run(in, width, run, corner);
  FETCH_ALIGNED(4, fetched, address(in, at.x, at.y));
}

INLINE void fetch_padded_run(Value* fetched, const Input in, const int width, const uint run, const uint2 corner,
                             const uint depth) {
  if (!has_run(width, run)) return;
  const uint2 at = locate_run(in, width, run, corner);
  UNROLLED(j, 4, {
    const bool exists = in.k_contiguous ? at.y + j < depth : at.y < depth && at.x + j < in.extent;
    fetched[j] = exists ? load_one(address(in, at.x, at.y) + j) : (Value)0;
  });
}

INLINE bool has_whole_runs(const Input in, const int width, const uint2 corner, const uint depth) {
  const bool aligned = (size_t)in.data % (4 * ELEMENT_BYTES) == 0 && in.ld % 4 == 0;
  return aligned && corner.y + TILE_K <= depth && (in.k_contiguous || corner.x + width <= in.extent);
}

// One branch for all of an item's runs lets their loads overlap.
#define FETCH_SLAB(runs, fetched, in, width, item, corner, depth)                                     \
  if (has_whole_runs(in, width, corner, depth)) {                                                     \
    UNROLLED(i, runs, fetch_whole_run(fetched + 4 * i, in, width, item + i * ITEMS, corner));         \
  } else {                                                                                            \
    UNROLLED(i, runs, fetch_padded_run(fetched + 4 * i, in, width, item + i * ITEMS, corner, depth)); \
  }

INLINE void share_run(__local Value* slab, const Value* fetched, const Input in, const int width, const uint run) {
  if (!has_run(width, run)) return;
  const uint2 start = run_start(in, width, run);
  __local Value* to = slab + start.y * PITCH(width) + start.x;
  if (in.k_contiguous) {
    UNROLLED(j, 4, to[j * PITCH(width)] = fetched[j]);
  } else {
    *(__local WIDE(VALUE, 4)*)to = GATHER(VALUE, 4, fetched);
  }
}

// An item's runs of the two slabs, on their way from global to local memory.
typedef struct {
  Value a[4 * A_RUNS], b[4 * B_RUNS];
} Runs;

INLINE void fetch_slabs(Runs* runs, const Input a, const Input b, const uint item, const uint first_row,
                        const uint first_column, const uint first_k, const uint depth) {
  FETCH_SLAB(A_RUNS, runs->a, a, TILE_M, item, (uint2)(first_row, first_k), depth);
  FETCH_SLAB(B_RUNS, runs->b, b, TILE_N, item, (uint2)(first_column, first_k), depth);
}

// Slab rows are aligned to four values only, so no vector is wider.
#define READ_SLAB(width, to, from) TAKE(width, to, AS_VALUES(width, *(const __local WIDE(BITS, width)*)(from)))

INLINE void read_lines(Value* a_line, Value* b_line, const __local Value* a_row, const __local Value* b_row) {
#if M0 % 4 == 0
  UNROLLED_IN_FOURS(i, M0, READ_SLAB(4, a_line + i, a_row + i));
#else
  IN_VECTORS(M0, READ_SLAB, a_line, a_row);
#endif
  UNROLLED(v, VECTORS, READ_SLAB(LANES, b_line + v * LANES, b_row + v * WG_X * LANES));
}

INLINE void multiply_slabs(Tile* tile, const __local Value* a_slab, const __local Value* b_slab) {
  UNROLL for (int k = 0; k < TILE_K; k += K0) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    MULTIPLY_BY_LINES(tile, a_block, b_block,
                      read_lines(a_block + j * M0, b_block + j * N0, a_slab + (k + j) * PITCH(TILE_M),
                                 b_slab + (k + j) * PITCH(TILE_N)));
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
  Runs runs;
  fetch_slabs(&runs, a, b, item, first_row, first_column, slabs.x * TILE_K, DEPTH(k));
  Tile tile;
  clear_tile(&tile);

  UNROLL_BY(1) for (uint slab = slabs.x; slab < slabs.y; ++slab) {
    const uint buffer = slab % BUFFERS;
    UNROLLED(i, A_RUNS, share_run(a_slabs[buffer], runs.a + 4 * i, a, TILE_M, item + i * ITEMS));
    UNROLLED(i, B_RUNS, share_run(b_slabs[buffer], runs.b + 4 * i, b, TILE_N, item + i * ITEMS));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slab + 1 < slabs.y) fetch_slabs(&runs, a, b, item, first_row, first_column, (slab + 1) * TILE_K, DEPTH(k));
    multiply_slabs(&tile, a_slabs[buffer] + row, b_slabs[buffer] + column);
#if !DOUBLE_BUFFER
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }

  const Output out = OUTPUT_FROM(batch, first_row + row, m, n, k);
  remove_zero_points(&tile, out);
  store_part(out, split, &tile, 0, first_column + column, WG_X * LANES, (__local uint*)a_slabs);
}
