// B for internal/mma.cl, from the panels of fragments.cl.

typedef const __global Fragment* Rhs;
#define RHS_PARAMETERS const __global Fragment *restrict packed_b, const uint b_is_batched
#define RHS(batch, steps) panel_of(packed_b, b_is_batched ? batch : 0, steps)
#define loadable_steps_of_b(b, depth) UINT_MAX
#define gather_b load_b

INLINE void load_b(Fragment* fragments, const Rhs panel, const uint step, const uint depth) {
  const __global Fragment* own = panel + get_local_id(0) % 32 + (size_t)step * STEP_FRAGMENTS;
  UNROLL for (int x = 0; x < 4 * VECTORS; ++x) fragments[x] = step * STEP_K < depth ? own[32 * x] : 0;
}

#define finish_sums remove_quad_zero_points
