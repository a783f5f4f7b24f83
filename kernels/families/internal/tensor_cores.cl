// NVIDIA's instructions, as inline PTX. Nothing else in the tensor-core families is particular to a compiler, so the
// tests replace this file to run them on any device.

// The sums that instruction j of a strip adds to, as operands. The strip starts at row i and vector v of the tile. In a
// transposed product, the instructions' columns are the tile's rows.
#if QUANTIZED
#define SUM_OPERAND(i, v, lane) "+r"(tile->sums[i][v][lane])
#else
#define SUM_OPERAND(i, v, lane) "+f"(tile->sums[i][v][lane])
#endif
#if TRANSPOSED_PRODUCT
#define FOUR_SUMS(i, v, j)                                                                      \
  SUM_OPERAND(i + 2 * j, v, 0), SUM_OPERAND(i + 2 * j + 1, v, 0), SUM_OPERAND(i + 2 * j, v, 1), \
      SUM_OPERAND(i + 2 * j + 1, v, 1)
#define STRIP_ROWS 8
#define NEXT_STRIP_SUMS(i, v) STRIP_SUMS(i + STRIP_ROWS, v)
#else
#define FOUR_SUMS(i, v, j) \
  SUM_OPERAND(i, v, 2 * j), SUM_OPERAND(i, v, 2 * j + 1), SUM_OPERAND(i + 1, v, 2 * j), SUM_OPERAND(i + 1, v, 2 * j + 1)
#define STRIP_ROWS 2
#define NEXT_STRIP_SUMS(i, v) STRIP_SUMS(i, v + 1)
#endif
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

// A load that the compiler does not move to where its result is used.
INLINE uint load_now(const __global uint* from) {
  uint word;
  asm volatile("ld.global.nc.u32 %0, [%1];" : "=r"(word) : "l"(from));
  return word;
}

// For a stream, which must not push A out of the first cache.
INLINE uint4 load_once(const __global uint4* from) {
  uint4 words;
  asm volatile("ld.global.nc.L1::no_allocate.L2::256B.v4.u32 {%0,%1,%2,%3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(from));
  return words;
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

// A warp stores the fragments of its quads as 8 slots for `wgmma`, in the order that pack_fragments.cl describes.
INLINE void store_for_wgmma(__local Fragment* slots, const Fragment fragment) {
  const uint slot = get_local_id(0) % 8, word = get_local_id(0) % 32 / 8;
  store_matrices(slots + 4 * slot + (word ^ slot / 2), fragment);
}

// A copy that the assembler does not see through. If `wgmma` shares a register with a load, it runs one at a time.
INLINE uint4 own_copy(const uint4 from) {
  uint words[4] = {from.x, from.y, from.z, from.w};
  UNROLL for (int w = 0; w < 4; ++w) asm volatile("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(words[w]));
  return GATHER(uint, 4, words);
}

INLINE void await_wgmmas(Tile* tile) {
  asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // The compiler must not read a sum any sooner.
  UNROLL for (int i = 0; i < M0; i += STRIP_ROWS)
      UNROLL for (int v = 0; v < VECTORS; ++v) asm volatile("" : STRIP_SUMS(i, v));
}

#if TRANSPOSED_PRODUCT && M0 == STRIP_ROWS
#define WGMMA_COLUMNS 32
#else
#define WGMMA_COLUMNS 64
#endif

// Four warps multiply 64 rows by WGMMA_COLUMNS slots, from the fragment `offset` of a slab.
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
#if WGMMA_COLUMNS == 32
  asm volatile(
      SM_90A "wgmma.mma_async.sync.aligned.m64n32" DEPTH_AND_TYPES(
          "") " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19}, %20, " ADDING_UNSCALED ";"
      : STRIP_SUMS(i, v)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor));
#else
  asm volatile(SM_90A "wgmma.mma_async.sync.aligned.m64n64" DEPTH_AND_TYPES("")
               " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,"
               "%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, " ADDING_UNSCALED ";"
               : STRIP_SUMS(i, v), NEXT_STRIP_SUMS(i, v)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor));
#endif
}
