// Splitting K among several work-groups gives a small output enough work to fill a large device. Dimension 2 of the
// grid counts batch * parts + part. Each part leaves its sums in `partial`, as [batch][part][row][column] with rows
// padded to whole tiles, and they are added in a fixed order, so the result is the same from run to run.
//
// With SINGLE_LAUNCH, which needs an NVIDIA GPU from Volta on, the work-group that finishes a tile last adds its parts.
// A counter for each tile tells it so. Those start at zero, and lie behind the sums, or with COUNTERS_APART in a buffer
// of their own, which lets layers share `partial`. Without SINGLE_LAUNCH, reduce.cl adds the parts in a second launch.

#include "internal/parts.cl"

#if COUNTERS_APART
#define SPLIT_PARAMETERS __global Sum *partial, __global uint *counters, const long partial_ld, const uint parts
#define SPLIT \
  { partial, partial_ld, MAY_SPLIT ? parts : 1, counters }
#else
#define SPLIT_PARAMETERS __global Sum *partial, const long partial_ld, const uint parts
#define SPLIT \
  { partial, partial_ld, MAY_SPLIT ? parts : 1, 0 }
#endif

typedef struct {
  __global Sum* partial;
  size_t ld;
  uint parts;
  __global uint* counters;
} Split;

INLINE uint batch_of(const Split split) { return (uint)get_group_id(2) / split.parts; }
INLINE uint part_of(const Split split) { return (uint)get_group_id(2) % split.parts; }

// The share of `count` steps along K that falls to this work-group: [x, y).
INLINE uint2 share_of(const Split split, const uint count) {
  return steps_of_part(count, split.parts, count / split.parts, part_of(split));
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

INLINE bool arrives_last(const Split split, const uint m, __local uint* verdict) {
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) {
#if COUNTERS_APART
    __global uint* counter = split.counters;
#else
    __global uint* counter =
        (__global uint*)split.partial + CEIL_DIV(get_num_groups(2) * m * split.ld * sizeof(Sum), 4);
#endif
    counter += (batch_of(split) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    *verdict = counts_last(counter, split.parts);
  }
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  return *verdict;
}
#endif

// `store_tile` for this work-group's share of K. All of its items must call it; one without sums gives a row past C.
INLINE void store_part(const Output c, const Split split, Tile* tile, const uint row, const uint column,
                       const uint column_step, __local uint* spare) {
  const Output out = from_row(c, row);
#define PARTIAL(part, i, v) \
  (*(__global Sums*)(split.partial + (first_row + (size_t)(part)*out.m + i) * split.ld + column + v * column_step))

  if (split.parts > 1) {
    const size_t first_row = (size_t)batch_of(split) * split.parts * out.m + out.row;
    FOR_ALL_VECTORS(i, v, if (has_row(out, i)) PARTIAL(part_of(split), i, v) = tile->sums[i][v]);
#if SINGLE_LAUNCH
    if (!arrives_last(split, out.m, spare)) return;
    clear_tile(tile);

    UNROLL_BY(PARTS_AT_ONCE) for (uint part = 0; part < split.parts; ++part) {
      FOR_ALL_VECTORS(i, v, tile->sums[i][v] += has_row(out, i) ? PARTIAL(part, i, v) : (Sum)0);
    }
#else
    return;
#endif
  }
  store_tile(out, tile, 0, column, column_step);
}
