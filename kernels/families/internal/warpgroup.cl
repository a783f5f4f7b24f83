// `wgmma` for the families with a ring, as inline PTX. Four warps multiply 64 rows by 32 bytes of K by WGMMA_N columns.
// The tests replace this file to run those families on any device.

// An instruction has up to 128 sums for each item, which are named registers: eight with each prefix from s1 to s16.
#define DECLARE_SUMS asm volatile(".reg .b32 s<170>;")
#define SUM_REGISTER(j, w) (10 * (j / 2 + 1) + j % 2 * 4 + w)
#define EIGHT(p) "s" #p "0,s" #p "1,s" #p "2,s" #p "3,s" #p "4,s" #p "5,s" #p "6,s" #p "7"
#define SUMS_32 EIGHT(1) "," EIGHT(2)
#define SUMS_64 SUMS_32 "," EIGHT(3) "," EIGHT(4)
#define SUMS_96 SUMS_64 "," EIGHT(5) "," EIGHT(6)
#define SUMS_128 SUMS_96 "," EIGHT(7) "," EIGHT(8)
#define SUMS_160 SUMS_128 "," EIGHT(9) "," EIGHT(10)
#define SUMS_192 SUMS_160 "," EIGHT(11) "," EIGHT(12)
#define SUMS_224 SUMS_192 "," EIGHT(13) "," EIGHT(14)
#define SUMS_256 SUMS_224 "," EIGHT(15) "," EIGHT(16)

// Waits for all instructions. Entry j then has columns 8j + 2t and 8j + 2t + 1 of row g of the warp's 16, and the same
// of row g + 8, where the item is 4g + t.
INLINE void read_sums(FourSums* sums) {
  asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
  UNROLL for (int j = 0; j < WGMMA_N / 8; ++j) {
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) asm volatile("mov.b32 %0, s%1;" : "=r"(words[w]) : "n"(SUM_REGISTER(j, w)));
    sums[j] = JOIN(as_, WIDE(SUM, 4))(GATHER(uint, 4, words));
  }
}

// Sets entry j, for the next instructions to add to.
INLINE void write_sums(const int j, const FourSums four) {
  const uint4 words = as_uint4(four);
  UNROLL for (int w = 0; w < 4; ++w) asm volatile("mov.b32 s%1, %0;" ::"r"(words[w]), "n"(SUM_REGISTER(j, w)));
}

#if QUANTIZED
#define SCALES_AND_TRANSPOSES ""
#else
#define SCALES_AND_TRANSPOSES ", 1, 1, %3, %4"
#endif

// `a` and `b` are descriptors.
INLINE void multiply_described(const ulong a, const ulong b, const bool adds) {
  asm volatile(SM_90A "{ .reg .pred p; setp.ne.u32 p, %2, 0; wgmma.mma_async.sync.aligned.m64n%5" DEPTH_AND_TYPES(
                   "") " {" JOIN(SUMS_, WGMMA_N) "}, %0, %1, p" SCALES_AND_TRANSPOSES "; }"
               :
               : "l"(a), "l"(b), "r"((uint)adds), "n"(TRANS_A), "n"(!TRANS_B), "n"(WGMMA_N)
               : "memory");
}

#if QUANTIZED
INLINE Sum add_bytes(const uint word, const Sum sum) { return DOT_4(JOIN(as_, WIDE(VALUE, 4))(word), RHS_ONES, sum); }
#else
INLINE uint nearest_bf16s(const float low, const float high) {
  uint word;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(low), "f"(high));
  return word;
}

// Item 4g + t holds word t of rows g and g + 8, and then their word t + 4. They must not change until this has ended.
INLINE void multiply_held(const uint4 a, const ulong b, const bool b_along_k, const bool adds) {
  asm volatile(SM_90A "{ .reg .pred p; setp.ne.u32 p, %5, 0; wgmma.mma_async.sync.aligned.m64n%7" DEPTH_AND_TYPES(
                   "") " {" JOIN(SUMS_, WGMMA_N) "}, {%0, %1, %2, %3}, %4, p, 1, 1, %6; }"
               :
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b), "r"((uint)adds), "n"((int)!b_along_k), "n"(WGMMA_N)
               : "memory");
}
#endif
