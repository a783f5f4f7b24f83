// What the families for Hopper share, as inline PTX: mbarriers, large local arrays, and the control of `wgmma`. The
// tests replace this file to run them on any device.

#if defined(DTYPE_QASYMM8)
#define DEPTH_AND_TYPES(layout) "k32" layout ".s32.u8.u8"
#elif defined(DTYPE_U8S8_PER_CHANNEL)
#define DEPTH_AND_TYPES(layout) "k32" layout ".s32.u8.s8"
#elif QUANTIZED
#define DEPTH_AND_TYPES(layout) "k32" layout ".s32.s8.s8"
#elif defined(DTYPE_BF16) || defined(DTYPE_F32)  // floats are split into bf16
#define DEPTH_AND_TYPES(layout) "k16" layout ".f32.bf16.bf16"
#else
#define DEPTH_AND_TYPES(layout) "k16" layout ".f32.f16.f16"
#endif

// A barrier in local memory, whose phases end when enough items and bytes have arrived. Waiting is apart from arriving.
typedef ulong MBarrier;

INLINE uint local_address(const __local void* pointer) { return (uint)(size_t)pointer; }

INLINE void init_mbarrier(__local MBarrier* mbarrier, const uint arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(local_address(mbarrier)), "r"(arrivals) : "memory");
}

INLINE void arrive_if(const bool condition, __local MBarrier* mbarrier) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p mbarrier.arrive.shared::cta.b64 _, [%1]; }" ::"r"((uint)condition),
      "r"(local_address(mbarrier))
      : "memory");
}

INLINE void arrive_for_if(const bool condition, __local MBarrier* mbarrier, const int arrivals) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p mbarrier.arrive.shared::cta.b64 _, [%1], %2; }" ::"r"((uint)condition),
      "r"(local_address(mbarrier)), "n"(arrivals)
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

// The compiler cannot be given the target sm_90a. So these are comments, until the runtime has changed the target.
#define SM_90A "//sm_90a "

// That target allows 227 KB of local memory, and the first build only 48. A kernel can have one such array.
#define LARGE_LOCAL_ARRAY(Type, name, count)                                                           \
  uint name##_address = 0;                                                                             \
  asm volatile(SM_90A ".shared .align 1024 .b8 large_array[%1];\n\t" SM_90A "mov.u32 %0, large_array;" \
               : "+r"(name##_address)                                                                  \
               : "n"((count) * sizeof(Type)));                                                         \
  __local Type* const name = (__local Type*)(size_t)name##_address

// Orders ordinary accesses to local memory, an mbarrier included, before those of `wgmma` and the copy engine.
INLINE void fence_for_async_proxy(void) { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// `wgmma` runs in the background, between these two calls and `await_wgmmas`.
INLINE void begin_wgmmas(void) { asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void end_wgmmas(void) { asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for all but those since the last `begin_wgmmas`.
INLINE void await_earlier_wgmmas(void) { asm volatile(SM_90A "wgmma.wait_group.sync.aligned 1;" ::: "memory"); }

// A barrier for one warp, which also orders its accesses to memory.
INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// True for one item of a warp. Unlike a test of the item's number, this tells the assembler so.
INLINE bool is_elected(void) {
  uint is_it = 0;
  asm volatile(SM_90A "{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "+r"(is_it));
  return is_it;
}

// A barrier for the last `count` items of a work-group.
INLINE void sync_items(const int count) { asm volatile("bar.sync 1, %0;" ::"n"(count) : "memory"); }

// Each returns the word as it was. After them, an item sees all that others had written before their own addition.
INLINE uint add_in_order(__global uint* word, uint value) {
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], %0;" : "+r"(value) : "l"(word) : "memory");
  return value;
}

INLINE uint load_in_order(const __global uint* word) {
  uint value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  return value;
}

// The value that another item of the warp has.
INLINE uint shuffle_from(uint value, const uint item) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(item));
  return value;
}

// A warp stores four matrices of 8 by 8 elements of two bytes. Item 4g + t has word t of row g of each, and item 8i + g
// gives the place of row g of matrix i.
INLINE void store_matrices(__local void* row, const uint4 words) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(local_address(row)),
               "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)
               : "memory");
}

// These work on both halves of a word.
INLINE uint subtract_halves(const uint x, const uint y) {
  uint result;
  asm("sub.rn.f16x2 %0, %1, %2;" : "=r"(result) : "r"(x), "r"(y));
  return result;
}

INLINE uint multiply_halves(const uint x, const uint y) {
  uint result;
  asm("mul.rn.f16x2 %0, %1, %2;" : "=r"(result) : "r"(x), "r"(y));
  return result;
}

INLINE uint multiply_add_halves(const uint x, const uint y, const uint z) {
  uint result;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(x), "r"(y), "r"(z));
  return result;
}

// x & y | z, of which the assembler makes two instructions where y and z are constants.
INLINE uint and_or(const uint x, const uint y, const uint z) {
  uint result;
  asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(result) : "r"(x), "r"(y), "r"(z));
  return result;
}

// What follows from the result is worked out where it is needed. Ahead of a loop, it would delay every launch, and
// take registers.
INLINE uint opaque(uint value) {
  asm volatile("" : "+r"(value));
  return value;
}

// The same for an array's address, which would otherwise be worked out anew in every loop, from a slow register.
#define opaque_local(pointer) (__local void*)(size_t)opaque(local_address(pointer))

// All of a warpgroup call these. What one gives up of its registers for each item, another can take.
#define KEEP_REGISTERS(count) asm volatile(SM_90A "setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count))
#define TAKE_REGISTERS(count) asm volatile(SM_90A "setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count))
