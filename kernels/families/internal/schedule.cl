// The work-groups are persistent: there are at most as many as the device runs at once, and they take the units of work
// in turns. A unit is one TILE_M by TILE_N tile of C, or one of its parts along K. Only the tiles of the last wave are
// split, which would otherwise leave some of the device idle. The batches lie below each other, and the tiles go down
// bands of BAND_TILES rows, so that what the device works on at one time stays in its cache.

#include "internal/parts.cl"

#define BAND_TILES 16

// A small GEMM would wait for divisions, so the host gives 2^62 over each divisor, rounded up.
typedef long Reciprocal;
INLINE uint quotient(const uint x, const Reciprocal divisor) { return mul_hi((ulong)x * 4, (ulong)divisor); }

// `counts` has the batches, the parts, and the reciprocal of the last band's rows. `reciprocals` has those of the
// parts, and of the tiles across and down one batch. The first `whole_tiles` are not split.
#define SCHEDULE_PARAMETERS const long3 counts, const long3 reciprocals, const uint whole_tiles
#define SCHEDULE(m, n, k) make_schedule(m, n, k, counts, reciprocals, whole_tiles)

typedef struct {
  uint batches, parts, whole_tiles, row_tiles, column_tiles, slabs, units;
  Reciprocal by_last_band, by_parts, by_column_tiles, by_row_tiles;
} Schedule;

INLINE Schedule make_schedule(const uint m, const uint n, const uint k, SCHEDULE_PARAMETERS) {
  Schedule s = {counts.x,
                MAY_SPLIT ? counts.y : 1,
                MAY_SPLIT ? whole_tiles : 0,
                CEIL_DIV(m, TILE_M),
                CEIL_DIV(n, TILE_N),
                CEIL_DIV(k, SLAB_K),
                0,
                counts.z,
                reciprocals.x,
                reciprocals.y,
                reciprocals.z};
  s.units = s.whole_tiles + (s.batches * s.row_tiles * s.column_tiles - s.whole_tiles) * s.parts;
  return s;
}

typedef struct {
  uint tile, part;
  uint batch, row, column;
  uint2 slabs;  // [x, y)
} Unit;

INLINE Unit unit_at(const Schedule s, const uint index) {
  Unit unit;
  const bool is_whole = !MAY_SPLIT || index < s.whole_tiles;
  const uint among_parts = index - s.whole_tiles, among_split = quotient(among_parts, s.by_parts);
  unit.tile = is_whole ? index : s.whole_tiles + among_split;
  unit.part = among_parts - among_split * s.parts;
  const uint band_top = quotient(unit.tile / BAND_TILES, s.by_column_tiles) * BAND_TILES;
  const uint in_band = unit.tile - band_top * s.column_tiles,
             band_rows = min(s.batches * s.row_tiles - band_top, (uint)BAND_TILES);
  const uint column = band_rows == BAND_TILES ? in_band / BAND_TILES : quotient(in_band, s.by_last_band);
  const uint row = band_top + in_band - column * band_rows;
  unit.batch = quotient(row, s.by_row_tiles);
  unit.row = (row - unit.batch * s.row_tiles) * TILE_M;
  unit.column = column * TILE_N;
  unit.slabs =
      is_whole ? (uint2)(0, s.slabs) : steps_of_part(s.slabs, s.parts, quotient(s.slabs, s.by_parts), unit.part);
  return unit;
}

// Such a unit is always its work-group's last.
INLINE bool is_part(const Schedule s, const Unit unit) { return s.parts > 1 && unit.tile >= s.whole_tiles; }

#define FOR_EACH_UNIT(index, schedule) \
  UNROLL_BY(1) for (uint index = get_group_id(0); index < (schedule).units; index += get_num_groups(0))
