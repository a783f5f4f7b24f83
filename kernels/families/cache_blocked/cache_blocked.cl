// For CPUs, where a work-group is a single work item, and so one core's task. It computes up to mc rows of a few panels
// of N0 columns. It takes B in blocks of one panel by up to kc steps, each of which stays in the cache while the rows
// pass over it, a tile at a time. Meanwhile it prefetches the next block, which it would otherwise have to wait for.
//
// A constant B comes PACKED, panel after panel. An operand that is not already in the form that a tile reads is copied
// by blocks.cl. Neither mc nor kc is compiled in, so that configurations share builds; local memory has ROOM for the
// largest of both, and A_ROOM words for a block of A.

#if QUANT_BITS
#define B_PARAMETERS INPUT_PARAMETERS(b), const __global ushort* restrict scales
#else
#define B_PARAMETERS INPUT_PARAMETERS(b)
#endif

// B from a panel's first column on, and from `k` on. The `ld` of a packed B is the distance between its panels. For
// weights in blocks, its layout counts those.
INLINE size_t packed_place(const long3 layout, const uint batch, const uint panel, const uint k) {
  return batch * layout.z + panel * layout.y + k * (size_t)N0;
}

INLINE Input block_of_b(INPUT_PARAMETERS(b), const uint batch, const uint panel, const uint k, const uint n) {
#if QUANT_BITS
  const size_t first = packed_place(b_layout, batch, panel, k) * QUANT_BITS / 8 / ELEMENT_BYTES;
  return (Input){b_data + first, N0, N0, false};
#elif PACKED
  return (Input){b_data + packed_place(b_layout, batch, panel, k), N0, N0, false};
#else
  const Input b = INPUT(b, batch, n, TRANS_B);
  return (Input){address(b, panel * N0, k), b.ld, n - panel * N0, TRANS_B};
#endif
}

// The rows of A, from the first step of a block on.
typedef struct {
  A_SPACE Sum* first;
  size_t pitch, to_next_step;
  uint count;
} Rows;

#if QUANTIZED
#define ADD_PRODUCT(sums, a, b) sums = add_dots(sums, a, b)
#else
#define ADD_PRODUCT(sums, a, b) sums += a * b
#endif

// Adds a block's product to the first `rows` and `vectors` of a tile, which must be constants.
INLINE void multiply_part(Tile* tile, const int rows, const int vectors, const Rows a, const uint row, B_SPACE Sums* b,
                          const uint steps, Prefetch* next) {
  A_SPACE Sum* a_rows[M0];
  UNROLLED(i, M0, a_rows[i] = a.first + min(row + i, a.count - 1) * a.pitch);
  for (size_t j = 0; j < steps;) {
    prefetch_a(next, row, j);
    prefetch_b(next);
    UNROLL_BY(1) for (const size_t end = min(j + next->interval, (size_t)steps); j < end; ++j, b += VECTORS) {
      FOR_ALL_VECTORS(i, v,
                      if (i < rows && v < vectors) ADD_PRODUCT(tile->sums[i][v], a_rows[i][j * a.to_next_step], b[v]));
    }
  }
}

// A tile that an edge cuts has loops of its own, which leave out most of what lies past it.
INLINE void multiply_block(Tile* tile, const Rows a, const uint row, B_SPACE Sums* b, const uint columns,
                           const uint steps, Prefetch* next) {
  if (a.count - row <= M0 / 3) {
    multiply_part(tile, M0 / 3, VECTORS, a, row, b, steps, next);
  } else {
    UNROLLED(v, VECTORS, if (v == (columns - 1) / LANES) multiply_part(tile, M0, v + 1, a, row, b, steps, next));
  }
}

// The share [x, y) of `count` things that falls to a work-group along one dimension of the grid.
INLINE uint2 share_along(const uint dimension, const ulong count) {
  const uint group = get_group_id(dimension), groups = get_num_groups(dimension);
  return (uint2)(count * group / groups, count * (group + 1) / groups);
}

// For few rows the manifest makes `kc` small: they are soon done with a block, and gain more from a prefetch that is
// close ahead.
__kernel void gemm_cache_blocked(INPUT_PARAMETERS(a), B_PARAMETERS, OUTPUT_PARAMETERS, const uint m, const uint n,
                                 const uint k, const uint kc) {
  __local KeptSums kept_sums[ROOM / M0];
#if COPIES_A
  __local Sums a_block[A_ROOM / LANES];
#endif
#if COPIES_B
  __local Sums b_block[ROOM * VECTORS];
#endif
#if QUANTIZED
  __local Sum row_sums[ROOM];
#endif
  const uint batch = get_group_id(2);
  const uint2 panels = share_along(0, CEIL_DIV(n, N0)), tiles = share_along(1, CEIL_DIV(m, M0));
  const uint first_row = tiles.x * M0, row_count = min(tiles.y * M0, m) - first_row;
  const uint room = min((uint)ROOM, COPIES_A ? A_ROOM / (CEIL_DIV(row_count, 16) * 16) - 16 : ROOM);
  const uint most_depth = clamp(kc, 32U, room) / 32 * 32 * STEP_K;
  const uint block_steps = CEIL_DIV(k, CEIL_DIV(k, most_depth) * 32 * STEP_K) * 32;  // so that the last is no sliver
  const bool has_few_rows = COPIES_B && !QUANT_BITS && row_count <= 2 * M0;

  // PoCL gives a core runs of consecutive work-groups, so the next one's first blocks follow this one's last.
  const bool ends_rows = get_group_id(0) + 1 == get_num_groups(0);
  const bool ends_batch = ends_rows && get_group_id(1) + 1 == get_num_groups(1);
  const uint next_batch = min(batch + ends_batch, (uint)get_num_groups(2) - 1);
  const uint next_panel = ends_rows ? 0 : panels.y, next_row = ends_batch ? 0 : ends_rows ? tiles.y * M0 : first_row;

  for (uint done = 0; done < k; done += block_steps * STEP_K) {
    const uint depth = min(block_steps * STEP_K, k - done), steps = CEIL_DIV(depth, STEP_K);
    const bool is_last = done + depth == k;
    Input a = INPUT(a, batch, m - first_row, !TRANS_A);
    a.data = address(a, first_row, done);
#if COPIES_A
    const Rows rows = {(__local Sum*)a_block, block_steps + 16, 1, row_count};
    Prefetch none = {.runs_in_copies = false};
    copy_block((__local Sum*)a_block, rows.pitch, true, a, row_count, depth, k - done, A_MOVE & 128, &none);
    Input next_a = INPUT(a, is_last ? next_batch : batch, row_count, !TRANS_A);
    next_a.data = is_last ? address(next_a, next_row, 0) : address(next_a, first_row, done + depth);
#else
    const Rows rows = {a.data, TRANS_A ? 1 : a.ld, k_distance(a, 1), row_count};
    const uint ahead = TRANS_A ? LINE_STEPS : M0;
    const Input next_a = {address(a, ahead, 0), a.ld, sub_sat(a.extent, ahead), !TRANS_A};
#endif
#if QUANTIZED
    const int b_zero = B_ZERO, a_zero = zero_points.x + A_MOVE;
    for (uint i = 0; i < row_count; ++i) row_sums[i] = b_zero != 0 ? sum_of_row(rows.first + i * rows.pitch, steps) : 0;
#endif

    __local KeptSums* kept = kept_sums;
    for (uint panel = panels.x; panel < panels.y; ++panel) {
      const uint column = panel * N0, columns = min((uint)N0, n - column);
      const Input b = block_of_b(b_data, b_layout, batch, panel, done, n);
      const bool ends_block = panel + 1 == panels.y;
      Prefetch next = {next_a,
                       !ends_block ? block_of_b(b_data, b_layout, batch, panel + 1, done, n)
                       : is_last   ? block_of_b(b_data, b_layout, next_batch, next_panel, 0, n)
                                   : block_of_b(b_data, b_layout, batch, panels.x, done + depth, n),
                       0,
                       block_steps,
                       min((tiles.y - tiles.x) << has_few_rows, (uint)TURN_STEPS),
                       has_few_rows};
      if (COPIES_A && !ends_block) next.a.extent = 0;
#if QUANT_BITS
      expand_blocks(b_block, (const __global uint*)b.data,
                    scales + super_place(packed_place(b_layout, batch, panel, 0) / (BLOCK_K * N0)), done, depth);
#elif COPIES_B
      copy_block((__local Sum*)b_block, N0, false, b, PACKED ? N0 : columns, depth, k - done, 0, &next);
#else
      B_SPACE Sums* b_block = (B_SPACE Sums*)b.data;
#endif
      Output out = OUTPUT_FROM(batch, first_row, m, n, k);
#if QUANTIZED
      out.a_zero = a_zero;
      Sums column_sums[VECTORS];
      sum_columns(column_sums, b_block, a_zero != 0 ? steps : 0);
#endif
#if REQUANTIZES
      Scales scales;
      if (is_last) load_scales(&scales, out, column);
#endif

      for (uint row = 0; row < row_count; row += M0, ++kept, out = from_row(out, M0)) {
        Tile tile;
        clear_tile(&tile);
        if (done > 0) FOR_ALL_VECTORS(i, v, tile.sums[i][v] = (*kept)[i][v]);
        multiply_block(&tile, rows, row, b_block, columns, steps, &next);

#if QUANTIZED
        UNROLLED(i, M0, tile.a_sums[i] = row_sums[min(row + i, row_count - 1)]);
        UNROLLED(v, VECTORS, tile.b_sums[v] = column_sums[v]);
        remove_zero_points(&tile, out);
#endif
#if REQUANTIZES
        const uint stored = is_last ? store_requantized(out, &scales, &tile, column, columns) : 0;
#else
        const uint stored = is_last ? store_whole_vectors(out, &tile, column, columns) : 0;
#endif
        if (stored == columns) continue;
        FOR_ALL_VECTORS(i, v, (*kept)[i][v] = tile.sums[i][v]);
        if (is_last) store_rest(out, kept, column, stored, columns);
      }
    }
  }
}
