// An item has its sums in pairs, which would make narrow stores. So a warp passes its WARP_ROWS rows through
// STAGED_BYTES of local memory, in one of three ways. `out` is always at the first of those rows.

#define WARP_ROWS 16
#define STAGED_BYTES 4096

#if HAS_RESIDUAL || HAS_GATE
// A word of every 32 bytes.
INLINE void prefetch_rows(const Ring* ring, const Output out, const uint first_column) {
  const uint item = get_local_id(0) % 32, row = item / 2, step = 32 / sizeof(Final);
  UNROLL for (uint x = 0; x < TILE_N; x += 2 * step) {
    const uint column = first_column + x + item % 2 * step;
    if (has_row(out, row) && column < out.n) {
      prefetch_finals(out, out.offset + row * out.ld + column, ring->control->unread + item);
    }
  }
}
#endif

// The general way takes 64 columns of sums at a time, after which each item has M0 rows by LANES columns.
#define STAGED_COLUMNS 64

// Of the first or second four of eight columns. The places differ by row, so that neither side has a bank conflict.
INLINE uint staged_place(const uint row, const uint eight, const uint four) {
  return row * 16 + four * 8 + (eight ^ (row % 4 * 2 + four));
}

INLINE void stage_sums(__local FourSums* staged, const FourSums* sums, const int round) {
  const uint item = opaque(get_local_id(0)) % 32, row = item / 4, pair = item % 4;
  UNROLL for (int j = 0; j < ITEM_FOURS; ++j) {
    if (j / 8 != round) continue;
    __local WIDE(SUM, 2)* to = (__local WIDE(SUM, 2)*)(staged + staged_place(row, j % 8, pair / 2)) + pair % 2;
    to[0] = sums[j].lo;
    to[STAGED_BYTES / 2 / sizeof *to] = sums[j].hi;
  }
}

// Where rows are not aligned, no store can be wide. Neighbouring items then store neighbouring elements.
INLINE void store_singly(const Output out, const __local FourSums* staged, const uint first_column, const int columns) {
  const uint item = opaque(get_local_id(0)) % 32;
  UNROLL_BY(1) for (uint x = item; x < columns && first_column + x < out.n; x += 32) {
    Sum sums[WARP_ROWS];
    UNROLL for (int i = 0; i < WARP_ROWS; ++i) {
      sums[i] = ((const __local Sum*)(staged + staged_place(i, x / 8, x / 4 % 2)))[x % 4];
    }
    size_t at = out.offset + first_column + x;
    UNROLL for (int i = 0; i < WARP_ROWS; ++i, at += out.ld) {
      if (has_row(out, i)) store_sum_at(out, sums[i], at, first_column + x);
    }
  }
}

INLINE void store_sums(const Output out, const Ring* ring, const Unit unit, const FourSums* sums,
                       __local FourSums* staged) {
  const uint item = opaque(get_local_id(0)) % 32, row = item / 8 * M0, eight = item % 8;
  if (!QUANTIZED && ((size_t)out.data | (out.offset | out.ld) * ELEMENT_BYTES) % 8 != 0) {
    UNROLL for (int round = 0; round < CEIL_DIV(TILE_N, STAGED_COLUMNS); ++round) {
      const int done = round * STAGED_COLUMNS;
      stage_sums(staged, sums, round);
      sync_warp();
      store_singly(out, staged, unit.column + done, min(TILE_N - done, STAGED_COLUMNS));
      sync_warp();
    }
    return;
  }
  UNROLL for (int round = 0; round < CEIL_DIV(TILE_N, STAGED_COLUMNS); ++round) {
    stage_sums(staged, sums, round);
    sync_warp();
    Tile tile;
    clear_tile(&tile);
    UNROLL for (int i = 0; i < M0; ++i) {
      tile.sums[i][0] = (Sums)(staged[staged_place(row + i, eight, 0)], staged[staged_place(row + i, eight, 1)]);
    }
    sync_warp();
    const uint in_tile = round * STAGED_COLUMNS + eight * LANES, column = unit.column + in_tile;
    if (in_tile < TILE_N && column < out.n) {
#if QUANTIZED
      tile.b_sums[0] = *(const __global Sums*)(column_sums(ring, unit.batch) + column);
      SCATTER(4, sums[ITEM_FOURS], tile.a_sums);
      remove_zero_points(&tile, out);
#endif
      store_tile(out, &tile, row, column, 0);
    }
  }
}

// In the usual case the results go there instead, as boxes that the copy engine stores while the next tile starts. A
// narrow tile would not make up for the cost of the map.
#define MAY_MAP_OUTPUT (!QUANTIZED && TILE_N >= 128)

#if MAY_MAP_OUTPUT
#define C_BOXES ((Boxes){TILE_N, false})
#define C_LINE_BYTES line_bytes(C_BOXES)
#define STAGED_BOXES (STAGED_BYTES / (WARP_ROWS * C_LINE_BYTES))

// Returns whether C can have a map. `out` is at the first row of the first batch.
INLINE bool map_output(const Ring* ring, const Output out, const size_t batch_stride) {
  const Tensor tensor = {out.data + out.offset * ELEMENT_BYTES,
                         out.n * ELEMENT_BYTES,
                         out.m,
                         ring->batches,
                         out.ld * ELEMENT_BYTES,
                         (ring->batches > 1 ? batch_stride : out.ld) * ELEMENT_BYTES};
  size_t misalignment = (size_t)tensor.first | tensor.row_bytes | tensor.row_stride | tensor.batch_stride;
#if HAS_EPILOGUE
  misalignment |= (size_t)out.float_bias | (size_t)out.residual | (size_t)out.gate;
#endif
  if (out.beta != 0 || misalignment % 16 != 0 || out.n > INT_MAX / 8) return false;
  if (multiplying_warp() == C_MAP) {
    write_tensor_map(ring->maps + C_MAP, ring->control->drafts + C_MAP, tensor, C_LINE_BYTES, WARP_ROWS);
    arrive_if(leads_warp(), &ring->control->output_mapped);
  }
  return true;
}

// The elements of rows g and g + 8 in `column` and the next, as a word for each row.
INLINE uint2 finish_pairs(Output out, const float4 pairs, uint column) {
  float sums[4], results[4];
#if HAS_EPILOGUE
  out.beta = 0;
  column = min(column, out.n - 2);
  Value biases[2];
  if (HAS_BIAS) FETCH_ALIGNED(2, biases, out.float_bias + column);
  Column columns[2];
  UNROLLED(lane, 2, columns[lane] = ((Column){out.scale, HAS_BIAS ? biases[lane] : 0}));
  SCATTER(4, pairs, sums);
  UNROLL for (int i = 0; i < 2; ++i) {
    const long row = (long)min(out.row + (uint)get_local_id(0) % 32 / 4 + 8 * i, out.m - 1) - out.row;
    FINISH(2, (results + 2 * i), out, columns, (sums + 2 * i), (out.offset + row * out.ld + column), FETCH_ALIGNED);
  }
#else
  SCATTER(4, out.alpha * pairs, results);
#endif
  return (uint2)(word_of(results), word_of(results + 2));
}

// `corner` is the column, the row and the batch.
INLINE void store_boxes(const Output out, const FourSums* sums, __local uchar* staged, const __global TensorMap* map,
                        const uint3 corner) {
  const uint item = opaque(get_local_id(0)) % 32, box_columns = C_LINE_BYTES / ELEMENT_BYTES;
  UNROLL for (int box = 0; box < TILE_N / box_columns; ++box) {
    __local uchar* to = staged + box % STAGED_BOXES * WARP_ROWS * C_LINE_BYTES;
    uint4 words[4];
    UNROLL for (int x = 0; x < box_columns; x += 16) {
      const uint in_tile = box * box_columns + x, column = corner.x + in_tile + item % 4 * 2;
      words[x / 16] =
          (uint4)(finish_pairs(out, sums[in_tile / 8], column), finish_pairs(out, sums[in_tile / 8 + 1], column + 8));
    }
    if (box == 0) AWAIT_STORED_BOXES(0);
    if (box >= STAGED_BOXES) AWAIT_STORED_BOXES(STAGED_BOXES - 1);
    sync_warp();
    UNROLL for (int x = 0; x < box_columns; x += 16) {
      store_matrices(to + swizzled(C_BOXES, item % 16 * C_LINE_BYTES + (x + item / 16 * 8) * ELEMENT_BYTES),
                     words[x / 16]);
    }
    fence_for_async_proxy();
    sync_warp();
    const uint3 at = {(corner.x + box * box_columns) * ELEMENT_BYTES, corner.y, corner.z};
    if (leads_warp()) store_mapped_box(map, at, to);
  }
}
#endif
