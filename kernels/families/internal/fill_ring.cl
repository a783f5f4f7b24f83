// What the loaders of ring.cl do. A slab of a small tile is multiplied in a few hundred cycles, so the usual cases have
// short loops of their own, apart from the general one.

#include "internal/copy_slab.cl"

// The warps take the slabs in turns. With more than the ring has stages, one could miss a phase of an mbarrier.
#define LOADING_WARPS (STAGES < 4 ? STAGES : 4)

INLINE void load_b(const Ring* ring, Unit unit, uint slab);
INLINE void prepare_b(const Ring* ring);

INLINE __local MBarrier* filled(const Ring* ring) { return ring->control->filled + ring->stage; }

INLINE Source source_of(const Ring* ring, const int which, const Unit unit, const uint slab) {
  const Operand operand = which == A_MAP ? ring->a : ring->b;
  Input in = operand.in;
  in.data += unit.batch * operand.batch_stride;
  return source_at(operand.boxes, in, which == A_MAP ? unit.row : unit.column, slab * SLAB_K, ring->depth);
}

INLINE uint mapped_bytes(const Operand operand) {
  return box_count(operand.boxes) * mapped_lines(operand) * line_bytes(operand.boxes);
}

// One item calls this, after it has told the mbarrier to expect the bytes.
INLINE void copy_boxes(const Ring* ring, const int which, const Unit unit, const uint slab) {
  const Operand operand = which == A_MAP ? ring->a : ring->b;
  const Boxes boxes = operand.boxes;
  const uint x = which == A_MAP ? unit.row : unit.column, k = slab * SLAB_K;
  __local uchar* to = which == A_MAP ? a_slab(ring) : b_slab(ring);
  UNROLL for (int box = 0; box < box_count(boxes); ++box) {
    const uint3 corner = {(boxes.along_k ? k : x) * ELEMENT_BYTES + box * line_bytes(boxes), boxes.along_k ? x : k,
                          operand.batch_stride == 0 ? 0 : unit.batch};
    copy_mapped_box(to + box * box_bytes(boxes), ring->maps + which, corner, filled(ring));
  }
}

// Returns the operand's bit if its lines will have to be shifted.
INLINE uint load_operand(const Ring* ring, const int which, const Unit unit, const uint slab) {
  const Operand operand = which == A_MAP ? ring->a : ring->b;
  if (!operand.is_mapped || ring->lap * STAGES + ring->stage < FIRST_SLABS) {
    const Source source = source_of(ring, which, unit, slab);
    copy_slab(which == A_MAP ? a_slab(ring) : b_slab(ring), operand.boxes, source);
    return is_shifted(source) << which;
  }
  if (leads_warp()) {
    await_phase(&ring->control->inputs_mapped, 0);
    expect_bytes(filled(ring), mapped_bytes(operand));
    copy_boxes(ring, which, unit, slab);
  }
  return 0;
}

// B comes first, since weights are cold. Returns what `shift_operands` must then finish.
INLINE uint load_slab(const Ring* ring, const Unit unit, const uint slab) {
#if OWN_B
  load_b(ring, unit, slab);
  const uint unshifted = 0;
#else
  const uint unshifted = load_operand(ring, B_MAP, unit, slab);
#endif
  return unshifted | load_operand(ring, A_MAP, unit, slab);
}

INLINE void shift_operands(const Ring* ring, const uint unshifted, const Unit unit, const uint slab) {
  if (unshifted >> B_MAP & 1) shift_slab(b_slab(ring), B_BOXES, source_of(ring, B_MAP, unit, slab));
  if (unshifted >> A_MAP & 1) shift_slab(a_slab(ring), A_BOXES, source_of(ring, A_MAP, unit, slab));
  fence_for_async_proxy();
}

// The general case.
INLINE void fill_stage(const Ring* ring, const Unit unit, const uint slab) {
  const uint unshifted = load_slab(ring, unit, slab);
  if (unshifted != 0) {
    await_runs();
    sync_warp();
    shift_operands(ring, unshifted, unit, slab);
  } else {
    expect_runs(filled(ring));
  }
  sync_warp();
  arrive_for_if(leads_warp(), filled(ring), LOADERS / 32);
}

INLINE void fill_mapped_stage(const Ring* ring, const Unit unit, const uint slab) {
#if OWN_B
  load_b(ring, unit, slab);
  sync_warp();
#endif
  if (!is_elected()) return;
  expect_bytes(filled(ring), mapped_bytes(ring->a) + (OWN_B ? 0 : mapped_bytes(ring->b)));
  if (!OWN_B) copy_boxes(ring, B_MAP, unit, slab);
  copy_boxes(ring, A_MAP, unit, slab);
  arrive_for_if(true, filled(ring), LOADERS / 32);
}

// A unit of one or two slabs would leave loaders idle, so all share each, if the rows are aligned. Returns how many.
INLINE uint fill_first_stages(Ring ring, const Unit unit) {
  const uint count = OWN_B || unit.slabs.y - unit.slabs.x > 2 ? 0 : unit.slabs.y - unit.slabs.x;
  UNROLL_BY(1) for (; ring.stage < count; ++ring.stage) {
    const uint slab = unit.slabs.x + ring.stage;
    const Source a = source_of(&ring, A_MAP, unit, slab), b = source_of(&ring, B_MAP, unit, slab);
    if (a.run != 16 || b.run != 16) break;
    copy_slab_together(b_slab(&ring), B_BOXES, b, get_local_id(0));
    copy_slab_together(a_slab(&ring), A_BOXES, a, get_local_id(0));
    expect_runs(filled(&ring));
    sync_warp();
    arrive_if(leads_warp(), filled(&ring));
  }
  return ring.stage;
}

// `number` counts the slabs of all of a work-group's units.
INLINE void await_stage(Ring* ring, const uint number) {
  ring->stage = number % STAGES;
  ring->lap = number / STAGES;
  if (ring->lap > 0) await_phase(ring->control->emptied + ring->stage, ring->lap - 1);
}

INLINE void prepare_stage(const Ring* ring) {
#if PREPARE_B
  await_slab(ring);
  prepare_b(ring);
  fence_for_async_proxy();
  sync_warp();
  arrive_if(leads_warp(), ring->control->prepared + ring->stage);
#endif
}

// All that a loader does.
INLINE void fill_ring(Ring* ring, const Schedule schedule) {
#if SHARES_REGISTERS
  KEEP_REGISTERS(LOADER_REGISTERS);
#endif
  const uint first_filled = fill_first_stages(*ring, unit_at(schedule, get_group_id(0)));
  const uint first_mapped = ring->a.is_mapped && (OWN_B || ring->b.is_mapped) ? FIRST_SLABS : UINT_MAX;
  uint next = shuffle_from(get_local_id(0) / 32, 0), end = 0;
  if (next < LOADING_WARPS) FOR_EACH_UNIT(index, schedule) {
      const Unit unit = unit_at(schedule, index);
      const uint offset = unit.slabs.x - end;
      end += unit.slabs.y - unit.slabs.x;
      UNROLL_BY(1) for (; next < min(end, first_mapped); next += LOADING_WARPS) {
        await_stage(ring, next);
        if (next >= first_filled) fill_stage(ring, unit, next + offset);
        prepare_stage(ring);
      }
      if (next < end) await_phase(&ring->control->inputs_mapped, 0);
      UNROLL_BY(1) for (; next < end; next += LOADING_WARPS) {
        await_stage(ring, next);
        fill_mapped_stage(ring, unit, next + offset);
        prepare_stage(ring);
      }
    }
  await_runs();
}
