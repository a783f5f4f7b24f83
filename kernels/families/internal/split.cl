// Splitting K among several work-groups gives a small output enough work to fill a large device. Dimension 2 of the
// grid counts batch * parts + part. Each part leaves its sums in `partial`, as [batch][part][row][column] with rows
// padded to whole tiles, and they are added in a fixed order, so the result is the same from run to run.
//
// With SINGLE_LAUNCH, the work-group that finishes a tile last adds its parts, which its counter tells it.
// Elsewhere reduce.cl does it in a second launch.

#define SPLIT_PARAMETERS __global Sum *partial, __global uint *counters, const long partial_ld, const uint parts
#define SPLIT \
  { partial, counters, partial_ld, MAY_SPLIT ? parts : 1 }

typedef struct {
  __global Sum* partial;
  __global uint* counters;
  size_t ld;
  uint parts;
} Split;

INLINE uint batch_of(const Split split) { return (uint)get_group_id(2) / split.parts; }
INLINE uint part_of(const Split split) { return (uint)get_group_id(2) % split.parts; }

// The share of `count` steps along K that falls to this work-group: [x, y).
INLINE uint2 share_of(const Split split, const uint count) {
  const uint each = count / split.parts, rest = count % split.parts, part = part_of(split);
  return (uint2)(part * each + min(part, rest), (part + 1) * each + min(part + 1, rest));
}

#if SINGLE_LAUNCH
// A small tile has registers to spare for the loads of several parts, which then overlap.
#if M0 * N0 <= 8
#define PARTS_AT_ONCE 4
#elif M0 * N0 <= 16
#define PARTS_AT_ONCE 2
#else
#define PARTS_AT_ONCE 1
#endif

INLINE bool arrives_last(const Split split, __local uint* verdict) {
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) {
    __global uint* counter =
        split.counters + (batch_of(split) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    *verdict = counts_last(counter, split.parts);
  }
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  return *verdict;
}
#endif

// `store_tile` for this work-group's share of K. All of its items must call it; one without sums has its `out` past C.
INLINE void store_part(const Output out, const Split split, Tile* tile, const uint column, const uint column_step,
                       __local uint* spare) {
#define PARTIAL(part, i, v) \
  (*(__global Sums*)(split.partial + (first_row + (size_t)(part)*out.m + i) * split.ld + column + v * column_step))

  if (split.parts > 1) {
    const size_t first_row = (size_t)batch_of(split) * split.parts * out.m + out.row;
    FOR_ALL_VECTORS(i, v, if (has_row(out, i)) PARTIAL(part_of(split), i, v) = tile->sums[i][v]);
#if SINGLE_LAUNCH
    if (!arrives_last(split, spare)) return;
    clear_tile(tile);

    UNROLL_BY(PARTS_AT_ONCE) for (uint part = 0; part < split.parts; ++part) {
      FOR_ALL_VECTORS(i, v, tile->sums[i][v] += has_row(out, i) ? PARTIAL(part, i, v) : (Sum)0);
    }
#else
    return;
#endif
  }
  store_tile(out, tile, column, column_step);
}
