// For CPUs, where a work-group is a single work item, and so one core's task. It computes up to mc rows of a panel of
// N0 columns. It takes that panel of B in blocks of up to kc, each of which stays in the cache while the rows pass over
// it, a tile at a time. Meanwhile it prefetches the next block, which it would otherwise have to wait for.
//
// A constant B comes PACKED, panel after panel. Any other is packed here, a block at a time. Neither mc nor kc is
// compiled in, so that configurations share builds; local memory has ROOM for the largest of both.

#define LINE 16  // floats in a cache line

#if PACKED
#define BLOCK const __global Sums
#else
#define BLOCK __local Sums
#endif

// B from a panel's first column on, and from `k` on.
INLINE Input block_at(INPUT_PARAMETERS(b), const uint batch, const uint panel, const uint k, const uint n) {
  Input b = INPUT(b, batch, n - panel * N0, TRANS_B);
  b.data = PACKED ? b.data + panel * b.ld + k * (size_t)N0 : address(b, panel * N0, k);
  if (PACKED) b.ld = N0;
  return b;
}

// A prefetch of a block, spread over the time that the one before it takes.
typedef struct {
  Input block;
  uint done, depth;
  uint interval;  // in steps of a tile along K
} Prefetch;

// One k's worth. A transposed B has its lines along K, so there it takes every 16th column, and other ones each time.
INLINE void continue_prefetch(Prefetch* p) {
  if (p->done == p->depth) return;
  const uint first = TRANS_B ? p->done % LINE : 0;
  UNROLL for (uint x = 0; x < N0; x += LINE) PREFETCH(address(p->block, first + x, p->done));
  ++p->done;
}

// A square of LANES by LANES. Each round moves one bit of an element's lane into the number of its line.
INLINE void transpose(Sums* lines) {
  UNROLL for (int bit = 1; bit < LANES; bit *= 2) {
    Sums given[LANES];
    UNROLLED(i, LANES, given[i] = lines[i]);
    UNROLL for (int i = 0; i < LANES / 2; ++i) {
      lines[i] = (Sums)(given[2 * i].even, given[2 * i + 1].even);
      lines[i + LANES / 2] = (Sums)(given[2 * i].odd, given[2 * i + 1].odd);
    }
  }
}

// `left` is how much of K there is from the block on. Columns past the edge only reach sums that are never stored.
INLINE void pack_block(__local Sums* packed, const Input b, const uint depth, const uint left) {
#if TRANS_B
  const uint whole = depth / LANES * LANES;
  UNROLL_BY(1) for (uint v = 0; v < VECTORS; ++v) {
    for (uint j = 0; j < whole; j += LANES) {
      Sums lines[LANES];
      UNROLLED(i, LANES, lines[i] = WIDE(vload, LANES)(0, clamped_address(b, v * LANES + i, j)));
      transpose(lines);
      UNROLLED(i, LANES, packed[(j + i) * VECTORS + v] = lines[i]);
    }
  }
#else
  const uint whole = min(depth, whole_blocks(b, N0, 0, left));
  for (uint j = 0; j < whole; ++j) {
    UNROLLED(v, VECTORS, packed[j * VECTORS + v] = WIDE(vload, LANES)(v, address(b, 0, j)));
  }
#endif
  UNROLL_BY(1) for (uint x = 0; x < N0 && whole < depth; ++x) {
    for (uint j = whole; j < depth; ++j) ((__local float*)packed)[j * N0 + x] = *clamped_address(b, x, j);
  }
}

// Adds a block's product to the first `rows` and `vectors` of a tile, which must be constants. `a` starts at the block.
INLINE void multiply_part(Tile* tile, const int rows, const int vectors, const Input a, const uint row, BLOCK* b,
                          const uint depth, Prefetch* next_block) {
  const __global float* a_rows[M0];
  UNROLLED(i, M0, a_rows[i] = clamped_address(a, row + i, 0));
  const bool prefetches_next_rows = !TRANS_A && row + 2 * M0 <= a.extent;
  for (size_t j = 0; j < depth;) {
    if (prefetches_next_rows) UNROLLED(i, M0, PREFETCH(a_rows[i] + M0 * a.ld + j));
    continue_prefetch(next_block);
    UNROLL_BY(1) for (const size_t end = min(j + next_block->interval, (size_t)depth); j < end; ++j, b += VECTORS) {
      FOR_ALL_VECTORS(i, v, if (i < rows && v < vectors) tile->sums[i][v] += a_rows[i][j * k_distance(a, 1)] * b[v]);
    }
  }
}

// A tile that an edge cuts has loops of its own, which leave out most of what lies past it.
INLINE void multiply_block(Tile* tile, const Input a, const uint row, BLOCK* b, const uint columns, const uint depth,
                           Prefetch* next_block) {
  if (a.extent - row <= M0 / 3) {
    multiply_part(tile, M0 / 3, VECTORS, a, row, b, depth, next_block);
  } else {
    UNROLLED(v, VECTORS, if (v == (columns - 1) / LANES) multiply_part(tile, M0, v + 1, a, row, b, depth, next_block));
  }
}

// The usual case, straight from the registers and without a branch for each row. Returns how many columns it stored.
INLINE uint store_whole_vectors(Output out, const Tile* tile, const uint column, const uint columns) {
  if (out.beta != 0 || !has_row(out, M0 - 1)) return 0;
  // As constants, these remove the tests from `store_vectors`.
  out.beta = 0;
  out.row = 0;
  out.m = M0;
  UNROLLED(v, VECTORS, if (v < columns / LANES) store_vectors(out, tile, v, column + v * LANES));
  return columns / LANES * LANES;
}

INLINE void store_rest(const Output out, const __local Tile* tile, const uint column, const uint stored,
                       const uint columns) {
  UNROLL_BY(1) for (int i = 0; i < M0 && has_row(out, i); ++i) {
    const __local float* sums = (const __local float*)tile->sums[i];
    for (size_t x = stored; x < columns; ++x)
      store_sum_at(out, sums[x], out.offset + i * out.ld + column + x, column + x);
  }
}

// The `ld` of a packed B is the distance between its panels. For few rows the manifest makes `kc` small: they are soon
// done with a block, and gain more from a prefetch that is close ahead.
__kernel void gemm_cache_blocked(INPUT_PARAMETERS(a), INPUT_PARAMETERS(b), OUTPUT_PARAMETERS, const uint m,
                                 const uint n, const uint k, const uint kc) {
  __local Tile partial_sums[ROOM / M0];
#if !PACKED
  __local Sums block[ROOM * VECTORS];
#endif
  const uint panel = get_group_id(0), batch = get_group_id(2);
  const uint column = panel * N0, columns = min((uint)N0, n - column);
  const ulong all_tiles = CEIL_DIV(m, M0);
  const uint first_tile = all_tiles * get_group_id(1) / get_num_groups(1);
  const uint tiles = all_tiles * (get_group_id(1) + 1) / get_num_groups(1) - first_tile;
  const uint block_depth = min(kc, CEIL_DIV(k, CEIL_DIV(k, kc) * LINE) * LINE);  // so that the last is not a sliver

  // PoCL gives a core runs of consecutive work-groups, so the next one's first block follows this one's last.
  const uint next_panel = (panel + 1) % get_num_groups(0);
  const bool ends_batch = next_panel == 0 && get_group_id(1) + 1 == get_num_groups(1);
  const uint next_batch = min(batch + ends_batch, (uint)get_num_groups(2) - 1);

  for (uint done = 0; done < k; done += block_depth) {
    const uint depth = min(block_depth, k - done);
    const bool is_last = done + depth == k;
    Input a = INPUT(a, batch, m, !TRANS_A);
    a.data = address(a, 0, done);
    const Input b = block_at(b_data, b_layout, batch, panel, done, n);
#if PACKED
    BLOCK* block = (BLOCK*)b.data;
#else
    pack_block(block, b, depth, k - done);
#endif
    Prefetch next_block = {is_last ? block_at(b_data, b_layout, next_batch, next_panel, 0, n)
                                   : block_at(b_data, b_layout, batch, panel, done + depth, n),
                           0, block_depth, min(tiles, (uint)LINE)};

    for (uint t = 0; t < tiles; ++t) {
      const uint row = (first_tile + t) * M0;
      Tile tile;
      clear_tile(&tile);
      if (done > 0) FOR_ALL_VECTORS(i, v, tile.sums[i][v] = partial_sums[t].sums[i][v]);
      multiply_block(&tile, a, row, block, columns, depth, &next_block);

      const Output out = OUTPUT_FROM(batch, row, m, n, k);
      const uint stored = is_last ? store_whole_vectors(out, &tile, column, columns) : 0;
      if (stored == columns) continue;
      FOR_ALL_VECTORS(i, v, partial_sums[t].sums[i][v] = tile.sums[i][v]);
      if (is_last) store_rest(out, partial_sums + t, column, stored, columns);
    }
  }
}
