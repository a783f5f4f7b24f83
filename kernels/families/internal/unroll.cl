// An array stays in registers only if every index into it is a constant. Some compilers ignore `#pragma unroll`, Mesa's
// among them, so the preprocessor unrolls the loops over such arrays.

#define JOIN(left, right) JOIN_EXPANDED(left, right)
#define JOIN_EXPANDED(left, right) left##right

// Mere advice: for loops that index no array, and for code that only NVIDIA compiles.
#define PRAGMA(text) _Pragma(#text)
#define UNROLL _Pragma("unroll")
#define UNROLL_BY(count) PRAGMA(unroll count)

// Whether the sizes of the blocks have a TIMES below, and a RUN in vectors.cl. Any other size gets real loops.
#define IS_LISTED(size) (size <= 16 || size == 24 || size == 32 || size == 48 || size == 64)
#define HAS_LISTED_SIZES (IS_LISTED(M0) && IS_LISTED(N0) && IS_LISTED(K0) && IS_LISTED(X0))

// Repeats `body` with `i` from 0 to count - 1. `count` must expand to a number that has a TIMES, and `body` may have
// commas only within parentheses. NVIDIA's compiler takes the advice, and needs fewer registers with a real loop.
#define LOOPED(i, count, body)                       \
  do {                                               \
    UNROLL for (int i = 0; i < count; ++i) { body; } \
  } while (0)
#if NVIDIA_SM || !HAS_LISTED_SIZES
#define UNROLLED LOOPED
#else
#define UNROLLED(i, count, body)    \
  do {                              \
    JOIN(TIMES_, count)(i, 0, body) \
  } while (0)
#endif

// The same for a count that becomes a constant only once its function is inlined, as the width of a block does. Only
// Mesa needs more than the advice there, and it gets as many copies of the body as a tile can ask for.
#if defined(__SPIRV64__) && M0 + N0 > 0
#if M0 > N0
#define WIDEST_BLOCK M0
#else
#define WIDEST_BLOCK N0
#endif
#define UNROLLED_UP_TO(i, count, body)              \
  do {                                              \
    UNROLLED(                                       \
        i, WIDEST_BLOCK, if (i < count) { body; }); \
    for (int i = WIDEST_BLOCK; i < count; ++i) {    \
      body;                                         \
    }                                               \
  } while (0)
#else
#define UNROLLED_UP_TO LOOPED
#endif

// UNROLLED for i = 0, 4, 8 and so on.
#define UNROLLED_IN_FOURS(i, count, body) UNROLLED(i, count, if (i % 4 == 0) body)

// clang-format off
#define TIMES_1(i, first, body) { const int i = first; body; }
#define TIMES_2(i, first, body) TIMES_1(i, first, body) TIMES_1(i, first + 1, body)
#define TIMES_3(i, first, body) TIMES_2(i, first, body) TIMES_1(i, first + 2, body)
#define TIMES_4(i, first, body) TIMES_2(i, first, body) TIMES_2(i, first + 2, body)
#define TIMES_5(i, first, body) TIMES_4(i, first, body) TIMES_1(i, first + 4, body)
#define TIMES_6(i, first, body) TIMES_4(i, first, body) TIMES_2(i, first + 4, body)
#define TIMES_7(i, first, body) TIMES_4(i, first, body) TIMES_3(i, first + 4, body)
#define TIMES_8(i, first, body) TIMES_4(i, first, body) TIMES_4(i, first + 4, body)
#define TIMES_9(i, first, body) TIMES_8(i, first, body) TIMES_1(i, first + 8, body)
#define TIMES_10(i, first, body) TIMES_8(i, first, body) TIMES_2(i, first + 8, body)
#define TIMES_11(i, first, body) TIMES_8(i, first, body) TIMES_3(i, first + 8, body)
#define TIMES_12(i, first, body) TIMES_8(i, first, body) TIMES_4(i, first + 8, body)
#define TIMES_13(i, first, body) TIMES_8(i, first, body) TIMES_5(i, first + 8, body)
#define TIMES_14(i, first, body) TIMES_8(i, first, body) TIMES_6(i, first + 8, body)
#define TIMES_15(i, first, body) TIMES_8(i, first, body) TIMES_7(i, first + 8, body)
#define TIMES_16(i, first, body) TIMES_8(i, first, body) TIMES_8(i, first + 8, body)
#define TIMES_24(i, first, body) TIMES_16(i, first, body) TIMES_8(i, first + 16, body)
#define TIMES_32(i, first, body) TIMES_16(i, first, body) TIMES_16(i, first + 16, body)
#define TIMES_48(i, first, body) TIMES_32(i, first, body) TIMES_16(i, first + 32, body)
#define TIMES_64(i, first, body) TIMES_32(i, first, body) TIMES_32(i, first + 32, body)
#define TIMES_128(i, first, body) TIMES_64(i, first, body) TIMES_64(i, first + 64, body)
// clang-format on

// Mesa inlines every function itself. If Clang does so first, it takes the types from pointers to members, and Mesa
// then keeps each struct in memory.
#ifdef __SPIRV64__
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif
