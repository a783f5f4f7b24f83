// NVIDIA's instructions, as inline PTX. Nothing else in `mma` and `wgmma` is particular to a compiler, so the tests
// replace this file to run them on any device.

#if defined(DTYPE_QASYMM8)
#define DEPTH_AND_TYPES(layout) "k32" layout ".s32.u8.u8"
#elif defined(DTYPE_U8S8_PER_CHANNEL)
#define DEPTH_AND_TYPES(layout) "k32" layout ".s32.u8.s8"
#elif QUANTIZED
#define DEPTH_AND_TYPES(layout) "k32" layout ".s32.s8.s8"
#elif defined(DTYPE_BF16)
#define DEPTH_AND_TYPES(layout) "k16" layout ".f32.bf16.bf16"
#else
#define DEPTH_AND_TYPES(layout) "k16" layout ".f32.f16.f16"
#endif

// The sums of rows i and i + 1 that instruction j of strip v adds to, as operands.
#if QUANTIZED
#define SUM_OPERAND(i, v, lane) "+r"(tile->sums[i][v][lane])
#else
#define SUM_OPERAND(i, v, lane) "+f"(tile->sums[i][v][lane])
#endif
#define FOUR_SUMS(i, v, j) \
  SUM_OPERAND(i, v, 2 * j), SUM_OPERAND(i, v, 2 * j + 1), SUM_OPERAND(i + 1, v, 2 * j), SUM_OPERAND(i + 1, v, 2 * j + 1)
#define STRIP_SUMS(i, v) FOUR_SUMS(i, v, 0), FOUR_SUMS(i, v, 1), FOUR_SUMS(i, v, 2), FOUR_SUMS(i, v, 3)

// A warp multiplies 16 rows by 8 columns.
INLINE void mma(Tile* tile, const int i, const int v, const int j, const uint4 a, const uint2 b) {
#if QUANTIZED
#define OLD_SUMS ".s32"
#else
#define OLD_SUMS ".f32"
#endif
  asm volatile("mma.sync.aligned.m16n8" DEPTH_AND_TYPES(".row.col") OLD_SUMS
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : FOUR_SUMS(i, v, j)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// The tile is there for the tests' stand-in, which keeps its local memory in it.
INLINE uint sum_over_quad(Tile* tile, uint value) {
  UNROLL for (int distance = 1; distance < 4; distance *= 2) {
    uint other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(value), "r"(distance));
    value += other;
  }
  return value;
}

// A barrier in local memory, whose phases end when enough items and bytes have arrived. Waiting is apart from arriving.
typedef ulong MBarrier;

INLINE uint local_address(const __local void* pointer) { return (uint)(size_t)pointer; }

INLINE void init_mbarrier(__local MBarrier* mbarrier, const uint arrivals) {
  asm volatile(
      "mbarrier.init.shared::cta.b64 [%0], %1;\n\tfence.proxy.async.shared::cta;" ::"r"(local_address(mbarrier)),
      "r"(arrivals)
      : "memory");
}

INLINE void arrive_if(const bool condition, __local MBarrier* mbarrier) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p mbarrier.arrive.shared::cta.b64 _, [%1]; }" ::"r"((uint)condition),
      "r"(local_address(mbarrier))
      : "memory");
}

// Waits for the end of the phase with this number, counted from 0. Only its lowest bit matters.
INLINE void await_phase(__local MBarrier* mbarrier, const uint phase) {
  uint has_ended;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(has_ended)
                 : "r"(local_address(mbarrier)), "r"(phase % 2)
                 : "memory");
  } while (!has_ended);
}

// Starts a copy in the background, and arrives at the mbarrier, whose phase then ends with the copy.
INLINE void copy_if(const bool condition, __local Fragment* to, const __global Fragment* from, const uint fragments,
                    __local MBarrier* mbarrier) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0;\n\t"
      "@p mbarrier.arrive.expect_tx.shared::cta.b64 _, [%4], %3;\n\t"
      "@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%4]; }" ::"r"(
          (uint)condition),
      "r"(local_address(to)), "l"(from), "r"(fragments * (uint)sizeof(Fragment)), "r"(local_address(mbarrier))
      : "memory");
}

// The compiler cannot be given the target sm_90a. So these are comments, until the runtime has changed the target.
#define SM_90A "//sm_90a "

// A copy that the assembler does not see through. If `wgmma` shares a register with a load, it runs one at a time.
INLINE uint4 own_copy(const uint4 from) {
  uint words[4] = {from.x, from.y, from.z, from.w};
  UNROLL for (int w = 0; w < 4; ++w) asm volatile("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(words[w]));
  return GATHER(uint, 4, words);
}

// `wgmma` runs in the background, between these two calls and `await_wgmmas`.
INLINE void begin_wgmmas(void) { asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void end_wgmmas(void) { asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

INLINE void await_wgmmas(Tile* tile) {
  asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // The compiler must not read a sum any sooner.
  UNROLL for (int i = 0; i < M0; i += 2) UNROLL for (int v = 0; v < VECTORS; ++v) asm volatile("" : STRIP_SUMS(i, v));
}

// Four warps multiply 64 rows by strips v and v + 1, from the fragment `offset` of a slab.
INLINE void wgmma(Tile* tile, const int i, const int v, const uint4 a, const __local Fragment* slab,
                  const uint offset) {
  const uint swizzle_of_64_bytes = 2U << 30, fragments_in_8_slots = 32, unused_stride = 1 << 16;
  const uint first_fragment = local_address(slab) % (1 << 18) / (uint)sizeof(Fragment) + offset;
  const ulong descriptor = upsample(swizzle_of_64_bytes + fragments_in_8_slots, unused_stride + first_fragment);
#if QUANTIZED
#define ADDING_UNSCALED "1"
#else
#define ADDING_UNSCALED "1, 1, 1, 0"
#endif
  asm volatile(SM_90A "wgmma.mma_async.sync.aligned.m64n64" DEPTH_AND_TYPES("")
               " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,"
               "%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, " ADDING_UNSCALED ";"
               : STRIP_SUMS(i, v), STRIP_SUMS(i, v + 1)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor));
}
