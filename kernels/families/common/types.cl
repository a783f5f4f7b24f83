// The data types, and moving runs of elements between memory and registers. Every other source is written in terms
// of these names, so one kernel serves all types.
//
//   Element  how A and B are stored
//   Value    an element in a register
//   Sum      an accumulator; unsigned for integers, where wrapping is defined

#if defined(DTYPE_F32)
#define ELEMENT float
#define VALUE float
#define SUM float
#elif defined(DTYPE_F16)
#define HALF_STORAGE 1
#define ELEMENT half
#define VALUE float
#define SUM float
#elif defined(DTYPE_F16_ACC16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALF_STORAGE 1
#define ELEMENT half
#define VALUE half
#define SUM half
#if NVIDIA_SM
#define restrict  // it leads to read-only loads of half vectors, on which NVIDIA's compiler gives up
#endif
#elif defined(DTYPE_QASYMM8)
#define QUANTIZED 1
#define ELEMENT uchar
#define VALUE uchar
#define SUM uint
#else
#define QUANTIZED 1
#define ELEMENT char
#define VALUE char
#define SUM uint
#endif

#ifndef QUANTIZED
#define QUANTIZED 0
#endif
#ifndef HALF_STORAGE
#define HALF_STORAGE 0
#endif

typedef ELEMENT Element;
typedef VALUE Value;
typedef SUM Sum;
#define ELEMENT_BYTES (QUANTIZED ? 1 : HALF_STORAGE ? 2 : 4)

#define INLINE static inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL _Pragma("unroll")
#define UNROLL_BY(count) PRAGMA(unroll count)
#define CEIL_DIV(x, y) (((x) + (y)-1) / (y))

// K as the compiler should see it: a constant if the configuration has one build for each K.
#if STATIC_K
#define DEPTH(k) ((uint)STATIC_K)
#else
#define DEPTH(k) (k)
#endif

// WIDE(float, 4) is float4, and WIDE(float, 1) is float. It also picks among built-ins such as vload_half4.
#define WIDE(name, width) WIDE_EXPANDED(name, width)
#define WIDE_EXPANDED(name, width) WIDE_##width(name)
#define WIDE_1(name) name
#define WIDE_2(name) name##2
#define WIDE_4(name) name##4
#define WIDE_8(name) name##8
#define WIDE_16(name) name##16

// The built-ins that have no form for one element. Some compilers use these names for macros of their own.
#undef vload
#undef vstore
#undef vstorea_half
#define vload(offset, p) (p)[offset]
#define vstore(value, offset, p) (p)[offset] = (value)
#define vstorea_half vstore_half

// A vector of `type` from the first `width` entries of an array.
#define GATHER(type, width, array) GATHER_EXPANDED(type, width, array)
#define GATHER_EXPANDED(type, width, array) ((WIDE(type, width))(LANES_##width(type, array, 0)))
#define LANES_1(type, array, i) (type)(array)[i]
#define LANES_2(type, array, i) LANES_1(type, array, i), LANES_1(type, array, i + 1)
#define LANES_4(type, array, i) LANES_2(type, array, i), LANES_2(type, array, i + 2)
#define LANES_8(type, array, i) LANES_4(type, array, i), LANES_4(type, array, i + 4)
#define LANES_16(type, array, i) LANES_8(type, array, i), LANES_8(type, array, i + 8)

// BITS is a type of the same size as Value that has vectors and built-ins on every compiler, which half does not.
#ifdef DTYPE_F16_ACC16
#define BITS ushort
#else
#define BITS VALUE
#endif

// The inverse of GATHER, for a vector of BITS.
#define SCATTER(width, vector, array)                                                     \
  {                                                                                       \
    const union {                                                                         \
      WIDE(BITS, width) whole;                                                            \
      Value lanes[width];                                                                 \
    } scattered = {vector};                                                               \
    UNROLL for (int lane = 0; lane < width; ++lane)(array)[lane] = scattered.lanes[lane]; \
  }

#ifdef DTYPE_F16
#define LOAD(width, p) WIDE(vload_half, width)(0, p)
#else
#define LOAD(width, p) WIDE(vload, width)(0, (const __global BITS*)(p))
#endif

// Stores `width` entries of an array as elements, rounding to nearest.
#if HALF_STORAGE
#define STORE(width, array, p) WIDE(vstore_half, width)(GATHER(float, width, array), 0, p)
#define STORE_ALIGNED(width, array, p) WIDE(vstorea_half, width)(GATHER(float, width, array), 0, p)
#else
#define STORE(width, array, p) WIDE(vstore, width)(GATHER(ELEMENT, width, array), 0, p)
#define STORE_ALIGNED(width, array, p) *(__global WIDE(ELEMENT, width)*)(p) = GATHER(ELEMENT, width, array)
#endif

// Covers `count` elements with the widest vectors that divide it: does MOVE(width, offset) for each. `count` is a
// constant once inlined, so only one branch is left.
#define IN_VECTORS(count, MOVE)                                   \
  if ((count) % 16 == 0) {                                        \
    UNROLL for (int at = 0; at < (count); at += 16) MOVE(16, at); \
  } else if ((count) % 8 == 0) {                                  \
    UNROLL for (int at = 0; at < (count); at += 8) MOVE(8, at);   \
  } else if ((count) % 4 == 0) {                                  \
    UNROLL for (int at = 0; at < (count); at += 4) MOVE(4, at);   \
  } else if ((count) % 2 == 0) {                                  \
    UNROLL for (int at = 0; at < (count); at += 2) MOVE(2, at);   \
  } else {                                                        \
    UNROLL for (int at = 0; at < (count); at += 1) MOVE(1, at);   \
  }

INLINE Value load_one(const __global Element* from) {
#ifdef DTYPE_F16
  return vload_half(0, from);
#else
  return *from;
#endif
}

INLINE void load_run(Value* to, const __global Element* from, const int count){
#define MOVE(width, at) SCATTER(width, LOAD(width, from + at), to + at)
    IN_VECTORS(count, MOVE)
#undef MOVE
}

// For an address that is a multiple of `count` elements. NVIDIA makes one wide load only of such a run.
INLINE void load_aligned_run(Value* to, const __global Element* from, const int count) {
#ifdef DTYPE_F16
// Halves are converted in registers, since NVIDIA's vloada_half reads memory one element at a time.
#define MOVE(width, at)                                                                 \
  {                                                                                     \
    const WIDE(ushort, width) bits = *(const __global WIDE(ushort, width)*)(from + at); \
    SCATTER(width, WIDE(vload_half, width)(0, (const half*)&bits), to + at)             \
  }
#else
#define MOVE(width, at) SCATTER(width, *(const __global WIDE(BITS, width)*)(from + at), to + at)
#endif
  IN_VECTORS(count, MOVE)
#undef MOVE
}
