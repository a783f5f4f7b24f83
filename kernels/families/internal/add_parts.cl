// The parts of a tile meet in global memory. Each work-group leaves its sums there, waits for the others, and then adds
// all parts of its own share of the tile. It does so in a fixed order, so the result is the same from run to run.
//
// Nothing promises that they all run at once. So one that has waited too long calls the meeting off, and the last to
// arrive then takes every share.
//
// The sums lie in blocks of two rows by two columns, row pair after row pair. A pair's rows are PAIR_DISTANCE apart.

#define PARTS_PARAMETERS __global FourSums *partial, __global uint *meetings
#define ROW_BLOCKS (TILE_N / 2)
#define TILE_BLOCKS (TILE_M / 2 * ROW_BLOCKS)

INLINE uint pairs_inside(const Unit unit, const uint m) {
  const uint rows = min(m - unit.row, (uint)TILE_M);
  return rows / (2 * PAIR_DISTANCE) * PAIR_DISTANCE + min(rows % (2 * PAIR_DISTANCE), (uint)PAIR_DISTANCE);
}

INLINE __global FourSums* blocks_of_part(__global FourSums* partial, const Schedule s, const Unit unit,
                                         const uint part) {
  return partial + (size_t)((unit.tile - s.whole_tiles) * s.parts + part) * TILE_BLOCKS;
}

// The fields of a meeting's word.
enum { ARRIVAL = 1, DEPARTURE = 1 << 12, CALLED_OFF = 1 << 24 };
#define PATIENCE 256  // looks at that word, which take about 0.1 ms in all

// Returns the shares [x, y) that fall to this part.
INLINE uint2 meet(__global uint* meeting, const uint parts, const uint part) {
  uint seen = add_in_order(meeting, ARRIVAL) + ARRIVAL;
  const bool is_last = seen % DEPARTURE == parts;
  UNROLL_BY(1) for (uint looks = 0; seen % DEPARTURE < parts && seen < CALLED_OFF; ++looks) {
    if (looks >= PATIENCE) atomic_cmpxchg(meeting, seen, seen + CALLED_OFF);
    seen = load_in_order(meeting);
  }
  return seen < CALLED_OFF ? (uint2)(part, part + 1) : (uint2)(0, is_last ? parts : 0);
}

// The last to leave clears the word for the next launch.
INLINE void depart(__global uint* meeting, const uint parts) {
  if (atomic_add(meeting, DEPARTURE) % CALLED_OFF / DEPARTURE == parts - 1) *meeting = 0;
}

// `out` is at the row.
INLINE void store_pair(const Output out, const Ring* ring, const uint batch, const uint column, const TwoSums pair) {
  if (!has_row(out, 0) || column >= out.n) return;
  const bool has_both = column + 1 < out.n;
  const size_t at = out.offset + column;
  Sum sums[2] = {pair.x, pair.y};
#if QUANTIZED
  UNROLLED(i, 2, if (i == 0 || has_both) sums[i] -= (Sum)out.a_zero * column_sums(ring, batch)[column + i]);
#else
#if MAY_OVERFLOW
  UNROLLED(i, 2, if (!isfinite(sums[i]) && (i == 0 || has_both)) sums[i] = redone(ring, batch, out.row, column + i));
#endif
  __global Element* to = (__global Element*)out.data + at;
  if (has_both && (size_t)to % (2 * ELEMENT_BYTES) == 0) {
    const Result results[2] = {result_at(out, sums[0], at, column), result_at(out, sums[1], at + 1, column + 1)};
    return store_words(to, results, 2);
  }
#endif
  store_sum_at(out, sums[0], at, column);
  if (has_both) store_sum_at(out, sums[1], at + 1, column + 1);
}

// The ring is free by now. All of the blocks [x, y) go there at once, with `room` for each part. An item adds those
// that it copied.
INLINE void add_share(const Output out, const Ring* ring, const Unit unit, const __global FourSums* blocks,
                      const uint parts, const uint2 share, const uint room) {
  const uint first = multiplying_warp() * 32 + get_local_id(0) % 32, count = share.y - share.x;
  __local FourSums* copies = (__local FourSums*)ring->slabs;
  UNROLL_BY(1) for (uint i = first; i < count; i += 32 * WARPS) {
    UNROLL_BY(2) for (uint part = 0; part < parts; ++part) {
      const __global FourSums* from = blocks + part * TILE_BLOCKS + share.x + i;
      copy_run((__local uchar*)(copies + part * room + i), (const __global uchar*)from, 16, true);
    }
  }
  await_runs();
  UNROLL_BY(1) for (uint i = first; i < count; i += 32 * WARPS) {
    FourSums block = copies[i];
    UNROLL_BY(4) for (uint part = 1; part < parts; ++part) block += copies[part * room + i];
    const uint pair = (share.x + i) / ROW_BLOCKS, column = unit.column + (share.x + i) % ROW_BLOCKS * 2;
    const Output upper = from_row(out, pair + pair / PAIR_DISTANCE * PAIR_DISTANCE);
    store_pair(upper, ring, unit.batch, column, block.lo);
    store_pair(from_row(upper, PAIR_DISTANCE), ring, unit.batch, column, block.hi);
  }
}

// All items that multiply call this last, when they have left their blocks. `out` is at the first row of the first
// batch.
INLINE void add_parts(Output out, const size_t batch_stride, const Ring* ring, const Schedule s, PARTS_PARAMETERS) {
  const uint index = s.whole_tiles + get_group_id(0);
  const bool has_part = s.parts > 1 && index < s.units;
  if (!has_part) return;
  const Unit unit = unit_at(s, index);
  out = from_row(out, unit.row);
  out.offset += unit.batch * batch_stride;
  const bool leads = multiplying_warp() == 0 && leads_warp();
  __global uint* meeting = meetings + unit.tile - s.whole_tiles;
  sync_items(32 * WARPS);
  if (leads) ring->control->shares = meet(meeting, s.parts, unit.part);
  const uint blocks = pairs_inside(unit, out.m) * ROW_BLOCKS, each = quotient(blocks, s.by_parts);
  sync_items(32 * WARPS);
  const uint2 shares = ring->control->shares;
  UNROLL_BY(1) for (uint share = shares.x; share < shares.y; ++share) {
    add_share(out, ring, unit, blocks_of_part(partial, s, unit, 0), s.parts,
              steps_of_part(blocks, s.parts, each, share), each + 1);
  }
  if (get_local_id(0) == get_local_size(0) - 1) depart(meeting, s.parts);
}
