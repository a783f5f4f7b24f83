// A ring of STAGES slabs of A and B in local memory. The first warpgroup of a work-group, the loaders, fills it, as
// fill_ring.cl shows. They run ahead of the WARPS warps that multiply, from one unit of work into the next.
//
// The copy engine needs a tensor map of each operand. Every work-group writes its own at every launch, so the host
// keeps no record of buffers or sizes. That takes about as long as a small GEMM, and the loaders meanwhile copy the
// FIRST_SLABS themselves. They copy all slabs of an operand whose rows are not aligned to 16 bytes.
//
// A stage has A's slab and then B_BYTES for B. A family may have its OWN_B, which its `load_b` copies. Or a loader may
// PREPARE_B after it has arrived, with the family's `prepare_b`.

#include "internal/boxes.cl"
#include "internal/schedule.cl"

#ifndef OWN_B
#define OWN_B 0
#endif

#define LOADERS 128
#define FIRST_SLABS (COPIED_SLABS < STAGES ? COPIED_SLABS : STAGES)

// Each is written by the multiplying warp of that number.
enum { A_MAP, B_MAP, C_MAP, MAPS };

// The tensor cores take bytes only along k.
#define A_BOXES ((Boxes){TILE_M, QUANTIZED || !TRANS_A})
#define B_BOXES ((Boxes){TILE_N, TRANS_B})
#define STAGE_BYTES (TILE_M * SLAB_LINE_BYTES + B_BYTES)

typedef WIDE(SUM, 2) TwoSums;
typedef WIDE(SUM, 4) FourSums;
#define ITEM_FOURS (TILE_M * TILE_N / (4 * 32 * WARPS))

typedef struct {
  Input in;  // the first batch
  size_t batch_stride;
  Boxes boxes;
  bool is_mapped;
} Operand;

INLINE Operand make_operand(const Input in, const size_t batch_stride, const Boxes boxes, const Schedule schedule) {
  const bool outlasts_copies = schedule.units > get_num_groups(0) || schedule.slabs > FIRST_SLABS * schedule.parts;
  const bool is_aligned = ((size_t)in.data | (in.ld | batch_stride) * ELEMENT_BYTES) % 16 == 0;
  const bool has_short_rows =
      schedule.slabs < INT_MAX / SLAB_LINE_BYTES && in.extent < INT_MAX / 8;  // for a signed int
  const Operand operand = {in, batch_stride, boxes,
                           outlasts_copies && is_aligned && has_short_rows && boxes.along_k == in.k_contiguous};
  return operand;
}

typedef struct {
  TensorMap drafts[MAPS];
  MBarrier filled[STAGES], emptied[STAGES], inputs_mapped, output_mapped;
#if PREPARE_B
  MBarrier prepared[STAGES];
#endif
  uint2 shares;     // see `add_parts`
  uint unread[32];  // see `prefetch_columns`
} RingControl;

typedef struct {
  __local uchar* slabs;
  __local RingControl* control;
  __global TensorMap* maps;
  Operand a, b;
  uint depth, batches;
  uint stage, lap;  // of this item's next slab
} Ring;

INLINE bool is_loader(void) { return get_local_id(0) < LOADERS; }
INLINE uint multiplying_warp(void) { return ((uint)get_local_id(0) - LOADERS) / 32; }
INLINE bool leads_warp(void) { return get_local_id(0) % 32 == 0; }

INLINE __local uchar* a_slab(const Ring* ring) { return ring->slabs + ring->stage * STAGE_BYTES; }
INLINE __local uchar* b_room(const Ring* ring) { return a_slab(ring) + slab_bytes(A_BOXES); }
INLINE __local uchar* b_slab(const Ring* ring) { return b_room(ring) + B_BYTES - slab_bytes(B_BOXES); }

INLINE void advance(Ring* ring) {
  ring->lap += ring->stage == STAGES - 1;
  ring->stage = ring->stage == STAGES - 1 ? 0 : ring->stage + 1;
}

// Lines past the edge only reach sums that are never stored, and the engine would spend as long on them as on any.
INLINE uint mapped_lines(const Operand operand) {
  return operand.boxes.along_k ? min(operand.in.extent, (uint)operand.boxes.width) : SLAB_K;
}

INLINE void map_operand(const Ring* ring, const Operand operand, const int which) {
  if (!operand.is_mapped || multiplying_warp() != which) return;
  const Input in = operand.in;
  const Tensor tensor = {(const __global uchar*)in.data,
                         (in.k_contiguous ? ring->depth : in.extent) * ELEMENT_BYTES,
                         in.k_contiguous ? in.extent : ring->depth,
                         operand.batch_stride == 0 ? 1 : ring->batches,
                         in.ld * ELEMENT_BYTES,
                         (operand.batch_stride == 0 ? in.ld : operand.batch_stride) * ELEMENT_BYTES};
  write_tensor_map(ring->maps + which, ring->control->drafts + which, tensor, line_bytes(operand.boxes),
                   mapped_lines(operand));
}

// All items call this.
INLINE Ring start_ring(__local uchar* slabs, __local RingControl* control, __global TensorMap* all_maps, const Input a,
                       const size_t a_stride, const Input b, const size_t b_stride, const uint depth,
                       const Schedule schedule) {
  if (get_local_id(0) == LOADERS + 32) {
    UNROLL for (int stage = 0; stage < STAGES; ++stage) init_mbarrier(control->filled + stage, LOADERS / 32);
    fence_for_async_proxy();
  } else if (get_local_id(0) == LOADERS) {
    UNROLL for (int stage = 0; stage < STAGES; ++stage) init_mbarrier(control->emptied + stage, WARPS);
    init_mbarrier(&control->inputs_mapped, 2);
    init_mbarrier(&control->output_mapped, 1);
#if PREPARE_B
    UNROLL for (int stage = 0; stage < STAGES; ++stage) init_mbarrier(control->prepared + stage, 1);
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint batches = schedule.batches;
  const Ring ring = {slabs,
                     opaque_local(control),
                     all_maps + MAPS * get_group_id(0),
                     make_operand(a, batches > 1 ? a_stride : 0, A_BOXES, schedule),
                     make_operand(b, batches > 1 ? b_stride : 0, B_BOXES, schedule),
                     depth,
                     batches,
                     0,
                     0};
  return ring;
}

// Loaders need few registers, and a large tile needs all that it can have.
#define LOADER_REGISTERS (REGISTERS > 128 ? 88 : 64)
#define SHARES_REGISTERS (REGISTERS >= 96 && REGISTERS <= 168)

// The warps that multiply call this first. They have nothing else to do yet, so they write the maps.
INLINE void start_multiplying(const Ring* ring) {
  map_operand(ring, ring->a, A_MAP);
  if (!OWN_B) map_operand(ring, ring->b, B_MAP);
  arrive_if(leads_warp() && multiplying_warp() <= B_MAP, &ring->control->inputs_mapped);
#if SHARES_REGISTERS
  TAKE_REGISTERS((REGISTERS + (REGISTERS - LOADER_REGISTERS) * 4 / WARPS) / 8 * 8);
#endif
}

// `wgmma` sees runs that an mbarrier has counted without a fence, which would cost small GEMMs a tenth of their time.
INLINE void await_slab(const Ring* ring) { await_phase(ring->control->filled + ring->stage, ring->lap); }

#if QUANTIZED
// They lie behind the columns of a packed B.
INLINE const __global Sum* column_sums(const Ring* ring, const uint batch) {
  const Input b = ring->b.in;
  return (const __global Sum*)(b.data + batch * ring->b.batch_stride + b.extent * b.ld);
}
#endif

// Prefetches a tile's part of an array that has an entry of so many bytes for each column.
INLINE void prefetch_columns(const Ring* ring, const __global void* array, const int bytes, const Unit unit) {
  const uint item = get_local_id(0) % 32, n = ring->b.in.extent;
  UNROLL for (uint first = 0; first < TILE_N * bytes; first += 32 * 32) {
    const uint in_tile = (first + 32 * item) / bytes;
    const __global uchar* entry = (const __global uchar*)array + (size_t)(unit.column + in_tile) * bytes;
    if (array != 0 && in_tile < TILE_N && unit.column + in_tile < n) prefetch_word(entry, ring->control->unread + item);
  }
}

// After ordinary loads from a stage, and before its release. Otherwise the copy engine may overtake them.
INLINE void finish_reading(void) {
  fence_for_async_proxy();
  sync_warp();
}

INLINE void release_stage(const Ring* ring, const uint stage) {
  arrive_if(leads_warp(), ring->control->emptied + stage);
}
