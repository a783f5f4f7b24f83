// What PoCL's built-ins lack on a real CPU.

#if defined(__x86_64__) || defined(__aarch64__)
// OpenCL's own prefetch does nothing there. This one never faults, so the address may lie past its buffer.
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address))

// Its vloadn and vstoren move a vector in up to eight pieces.
#define DEFINE_MOVES(type, width)                                                                             \
  typedef type##width __attribute__((aligned(1))) Unaligned_##type##width;                                    \
  INLINE __attribute__((overloadable)) type##width load##width(const size_t offset, const __global type* p) { \
    return ((const __global Unaligned_##type##width*)p)[offset];                                              \
  }                                                                                                           \
  INLINE __attribute__((overloadable)) void store##width(const type##width value, const size_t offset,        \
                                                         __global type* p) {                                  \
    ((__global Unaligned_##type##width*)p)[offset] = value;                                                   \
  }
#define DEFINE_WIDE_MOVES(type) DEFINE_MOVES(type, 8) DEFINE_MOVES(type, 16)
DEFINE_WIDE_MOVES(float)
DEFINE_WIDE_MOVES(ushort)
DEFINE_WIDE_MOVES(uchar)
DEFINE_WIDE_MOVES(char)
#undef vload8
#undef vload16
#undef vstore8
#undef vstore16
#define vload8 load8
#define vload16 load16
#define vstore8 store8
#define vstore16 store16

// Its exp2 takes longer than a short sum. This one is good to 2e-7, from the series for what is left of a whole power.
#define DEFINE_EXP2(width)                                                                                      \
  INLINE __attribute__((overloadable)) WIDE(float, width) quick_exp2(WIDE(float, width) x) {                    \
    x = x < -126.0f ? -126.0f : x > 128.0f ? 128.0f : x;                                                        \
    const float rounder = 0x1.8p23f + 127;                                                                      \
    const WIDE(float, width) rounded = x + rounder, t = (x - (rounded - rounder)) * M_LN2_F;                    \
    const WIDE(float, width) upper = ((t * (1.0f / 720) + 1.0f / 120) * t + 1.0f / 24) * t + 1.0f / 6;          \
    return (((upper * t + 0.5f) * t + 1) * t + 1) * WIDE(as_float, width)(WIDE(as_uint, width)(rounded) << 23); \
  }
DEFINE_EXP2(1)
DEFINE_EXP2(2)
DEFINE_EXP2(4)
DEFINE_EXP2(8)
DEFINE_EXP2(16)
#define EXP2 quick_exp2

// Its conversions go by halves too.
#define CONVERT(type, vector) __builtin_convertvector(vector, WIDE(type, LANES))
#else
#define CONVERT(type, vector) WIDE(JOIN(convert_, type), LANES)(vector)
#define PREFETCH(address)
#endif

#if QUANTIZED
typedef WIDE(uint, LANES_IN(N0)) Dots;

// In each lane, `sums` plus the dot product of four bytes of A and four of B. The instruction wants a sign on one side
// only, so A's bytes must have one just if B's have none.
INLINE Dots add_dots(Dots sums, const Dots a, const Dots b) {
#ifdef DTYPE_QASYMM8
  const Dots without_sign = b, with_sign = a;
#else
  const Dots without_sign = a, with_sign = b;
#endif
#if defined(__AVX512VL__) && HAS_VNNI
  // PoCL may compile for an older CPU, but its assembler knows every instruction.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(without_sign), "v"(with_sign));
#else
  UNROLL for (int bit = 0; bit < 32; bit += 8) {
    const WIDE(int, LANES_IN(N0)) byte = WIDE(as_int, LANES_IN(N0))(with_sign << (24 - bit)) >> 24;
    sums += (without_sign >> bit & 0xff) * WIDE(as_uint, LANES_IN(N0))(byte);
  }
#endif
  return sums;
}
#endif
