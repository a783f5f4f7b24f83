// The work-groups are persistent: there are only as many as the device runs at once, and they take the units of work in
// turns. A unit is one TILE_M by TILE_N tile of C, or one of its parts if K is split.

typedef struct {
  uint row_tiles, column_tiles, parts, units, slabs;
} Schedule;

INLINE Schedule make_schedule(const uint m, const uint n, const uint k, const uint batches, const uint parts) {
  Schedule schedule = {CEIL_DIV(m, TILE_M), CEIL_DIV(n, TILE_N), MAY_SPLIT ? parts : 1, 0, CEIL_DIV(k, SLAB_K)};
  schedule.units = schedule.row_tiles * schedule.column_tiles * batches * schedule.parts;
  return schedule;
}

typedef struct {
  uint tile, part;
  uint batch, row, column;
  uint2 slabs;  // [x, y)
} Unit;

// A small GEMM would wait for divisions of integers. Under this limit, that of floats is exact and far quicker.
INLINE uint quotient(const uint x, const uint y) {
  return __builtin_expect(x < 1 << 20, 1) ? (uint)((x + 0.5f) * native_recip((float)y)) : x / y;
}

// Tiles go down bands of this many rows, so that what the device works on at one time stays in its cache.
#define BAND_TILES 16

INLINE Unit unit_at(const Schedule s, const uint index) {
  Unit unit;
  unit.tile = MAY_SPLIT ? quotient(index, s.parts) : index;
  unit.part = index - unit.tile * s.parts;
  unit.batch = quotient(unit.tile, s.row_tiles * s.column_tiles);
  const uint in_batch = unit.tile - unit.batch * s.row_tiles * s.column_tiles;
  const uint band_top = quotient(in_batch / BAND_TILES, s.column_tiles) * BAND_TILES;
  const uint in_band = in_batch - band_top * s.column_tiles, band_rows = min(s.row_tiles - band_top, (uint)BAND_TILES);
  const uint column = quotient(in_band, band_rows);
  unit.row = (band_top + in_band - column * band_rows) * TILE_M;
  unit.column = column * TILE_N;
  const uint each = MAY_SPLIT ? quotient(s.slabs, s.parts) : s.slabs, rest = s.slabs - each * s.parts;
  unit.slabs = (uint2)(unit.part * each + min(unit.part, rest), (unit.part + 1) * each + min(unit.part + 1, rest));
  return unit;
}

#define FOR_EACH_UNIT(index, schedule) \
  UNROLL_BY(1) for (uint index = get_group_id(0); index < (schedule).units; index += get_num_groups(0))

#define PARTS_PARAMETERS __global FourSums *partial, __global uint *counters, const uint parts
typedef WIDE(SUM, 4) FourSums;
#define ITEM_FOURS (TILE_M * TILE_N / (4 * 32 * WARPS))
#define PARTS_AT_ONCE (ITEM_FOURS <= 2 ? 8 : ITEM_FOURS <= 4 ? 4 : ITEM_FOURS <= 8 ? 2 : 1)

// Each of the WARPS warps leaves its sums of a part in `partial`, as they lie in its registers. The one that arrives
// last adds all parts in a fixed order, so the result is the same from run to run, and only that one gets true.
INLINE bool add_parts(FourSums* sums, const bool is_inside, const Schedule s, const Unit unit, const uint warp,
                      __global FourSums* partial, __global uint* counters) {
  if (s.parts == 1) return true;
  const uint item = get_local_id(0) % 32, slot = unit.tile * WARPS + warp;
  partial += (size_t)slot * s.parts * ITEM_FOURS * 32 + item;
  if (is_inside) UNROLL for (int i = 0; i < ITEM_FOURS; ++i) partial[(unit.part * ITEM_FOURS + i) * 32] = sums[i];
  sync_warp();
  const bool is_last = shuffle_from(item == 0 && counts_last(counters + slot, s.parts), 0);
  sync_warp();
  if (!is_last || !is_inside) return is_last;

  UNROLL for (int i = 0; i < ITEM_FOURS; ++i) sums[i] = 0;
  // The loads of several parts overlap, where there are registers for them.
  UNROLL_BY(1) for (uint first = 0; first < s.parts; first += PARTS_AT_ONCE) {
    UNROLL for (int j = 0; j < PARTS_AT_ONCE; ++j) {
      const uint part = first + j;
      UNROLL for (int i = 0; i < ITEM_FOURS; ++i) sums[i] +=
          part < s.parts ? partial[(part * ITEM_FOURS + i) * 32] : (Sum)0;
    }
  }
  return true;
}
