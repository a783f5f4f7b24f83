// Moves runs of elements between memory and arrays of registers, by way of vectors. It uses no unions, which Mesa keeps
// in memory on an Adreno.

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
#undef vloada_half
#undef vstorea_half
#define vload(offset, p) (p)[offset]
#define vstore(value, offset, p) (p)[offset] = (value)
#define vloada_half vload_half
#define vstorea_half vstore_half

// A vector of `type` from the first `width` entries of an array.
#define GATHER(type, width, array) GATHER_EXPANDED(type, width, array)
#define GATHER_EXPANDED(type, width, array) ((WIDE(type, width))(LANES_##width(type, array, 0)))
#define LANES_1(type, array, i) (type)(array)[i]
#define LANES_2(type, array, i) LANES_1(type, array, i), LANES_1(type, array, i + 1)
#define LANES_4(type, array, i) LANES_2(type, array, i), LANES_2(type, array, i + 2)
#define LANES_8(type, array, i) LANES_4(type, array, i), LANES_4(type, array, i + 4)
#define LANES_16(type, array, i) LANES_8(type, array, i), LANES_8(type, array, i + 8)

// The inverse of GATHER.
#define SCATTER(width, vector, array) JOIN(SCATTER_, width)((vector), array, 0)
#define SCATTER_1(vector, array, i) (array)[i] = (vector)
#define SCATTER_2(vector, array, i) (SCATTER_1(vector.lo, array, i), SCATTER_1(vector.hi, array, i + 1))
#define SCATTER_4(vector, array, i) (SCATTER_2(vector.lo, array, i), SCATTER_2(vector.hi, array, i + 2))
#define SCATTER_8(vector, array, i) (SCATTER_4(vector.lo, array, i), SCATTER_4(vector.hi, array, i + 4))
#define SCATTER_16(vector, array, i) (SCATTER_8(vector.lo, array, i), SCATTER_8(vector.hi, array, i + 8))

// A run of `count` elements is covered by VECTORS_IN(count) vectors of LANES_IN(count), the widest that divide it.
#define VECTORS_IN(count) JOIN(RUN_, count)(PICK_VECTORS)
#define LANES_IN(count) JOIN(RUN_, count)(PICK_LANES)
#define PICK_VECTORS(vectors, lanes) vectors
#define PICK_LANES(vectors, lanes) lanes
#define RUN_1(pick) pick(1, 1)
#define RUN_2(pick) pick(1, 2)
#define RUN_3(pick) pick(3, 1)
#define RUN_4(pick) pick(1, 4)
#define RUN_5(pick) pick(5, 1)
#define RUN_6(pick) pick(3, 2)
#define RUN_7(pick) pick(7, 1)
#define RUN_8(pick) pick(1, 8)
#define RUN_9(pick) pick(9, 1)
#define RUN_10(pick) pick(5, 2)
#define RUN_11(pick) pick(11, 1)
#define RUN_12(pick) pick(3, 4)
#define RUN_13(pick) pick(13, 1)
#define RUN_14(pick) pick(7, 2)
#define RUN_15(pick) pick(15, 1)
#define RUN_16(pick) pick(1, 16)
#define RUN_24(pick) pick(3, 8)
#define RUN_32(pick) pick(2, 16)
#define RUN_48(pick) pick(3, 16)
#define RUN_64(pick) pick(4, 16)

// Does MOVE(width, to, from) for each vector of a run. IN_VECTORS needs a `count` that expands to a number.
#define IN_VECTORS_OF(width, count, MOVE, to, from) \
  LOOPED(piece, (count) / width, MOVE(width, to + piece * width, from + piece * width))
#define IN_ANY_VECTORS(count, MOVE, to, from) \
  if ((count) % 16 == 0) {                    \
    IN_VECTORS_OF(16, count, MOVE, to, from); \
  } else if ((count) % 8 == 0) {              \
    IN_VECTORS_OF(8, count, MOVE, to, from);  \
  } else if ((count) % 4 == 0) {              \
    IN_VECTORS_OF(4, count, MOVE, to, from);  \
  } else if ((count) % 2 == 0) {              \
    IN_VECTORS_OF(2, count, MOVE, to, from);  \
  } else {                                    \
    IN_VECTORS_OF(1, count, MOVE, to, from);  \
  }
#if HAS_LISTED_SIZES
#define IN_VECTORS(count, MOVE, to, from) \
  UNROLLED(piece, VECTORS_IN(count),      \
           MOVE(LANES_IN(count), to + piece * LANES_IN(count), from + piece * LANES_IN(count)))
#else
#define IN_VECTORS IN_ANY_VECTORS
#endif

// Values are loaded as BITS, since NVIDIA has no built-ins for vectors of half.
#if NVIDIA_SM && defined(DTYPE_F16_ACC16)
#define BITS ushort
#define AS_VALUES(width, bits) \
  ((union {                    \
    WIDE(ushort, width) given; \
    WIDE(half, width) values;  \
  }){bits})                    \
      .values
#else
#define BITS VALUE
#define AS_VALUES(width, bits) bits
#endif

// LOAD gives the `width` elements at `p` as a vector of values. The aligned forms here are for an address that is a
// multiple of the vector's size, which is the only kind that NVIDIA makes one wide access of.
#define STORED_BITS(width, p) WIDE(vload, width)(0, (const __global ushort*)(p))
#define ALIGNED_BITS(width, p) *(const __global WIDE(ushort, width)*)(p)
#if defined(DTYPE_BF16)
#define FROM_BITS(width, bits) WIDE(as_float, width)(WIDE(convert_uint, width)(bits) << 16)
#define LOAD(width, p) FROM_BITS(width, STORED_BITS(width, p))
#define LOAD_ALIGNED(width, p) FROM_BITS(width, ALIGNED_BITS(width, p))
#elif !defined(DTYPE_F16)
#define LOAD(width, p) AS_VALUES(width, WIDE(vload, width)(0, (const __global BITS*)(p)))
#define LOAD_ALIGNED(width, p) AS_VALUES(width, *(const __global WIDE(BITS, width)*)(p))
#else
#define FROM_BITS(width, bits) WIDE(from_half_bits, width)(bits)
#define DEFINE_FROM_BITS(width)                                                     \
  INLINE WIDE(float, width) WIDE(from_half_bits, width)(WIDE(ushort, width) bits) { \
    return WIDE(vload_half, width)(0, (const half*)&bits);                          \
  }
DEFINE_FROM_BITS(1)
DEFINE_FROM_BITS(2)
DEFINE_FROM_BITS(4)
DEFINE_FROM_BITS(8)
DEFINE_FROM_BITS(16)
#ifdef __x86_64__
#define LOAD(width, p) FROM_BITS(width, STORED_BITS(width, p))  // PoCL 3.1 takes a wide vload_half for aligned
#else
#define LOAD(width, p) WIDE(vload_half, width)(0, p)
#endif
#if NVIDIA_SM
#define LOAD_ALIGNED(width, p) FROM_BITS(width, ALIGNED_BITS(width, p))  // its vloada_half reads single elements
#else
#define LOAD_ALIGNED(width, p) WIDE(vloada_half, width)(0, p)
#endif
#endif

// TAKE puts a vector of values into an array, and FETCH loads one into it.
#define TAKE(width, to, values)              \
  {                                          \
    const WIDE(VALUE, width) taken = values; \
    SCATTER(width, taken, to);               \
  }
#define FETCH(width, to, from) TAKE(width, to, LOAD(width, from))
#define FETCH_ALIGNED(width, to, from) TAKE(width, to, LOAD_ALIGNED(width, from))

// STORE writes `width` entries of an array to `p` as elements, rounding to the nearest.
#if HALF_STORAGE
#define STORE(width, array, p) WIDE(vstore_half, width)(GATHER(float, width, array), 0, p)
#define STORE_ALIGNED(width, array, p) WIDE(vstorea_half, width)(GATHER(float, width, array), 0, p)
#elif defined(DTYPE_BF16)
// To the nearest, and to even on a tie. Rounding could carry a NaN over into zero.
#define TO_BF16(width, x)     \
  WIDE(convert_ushort, width) \
  (x != x ? 0x7fc0U : (WIDE(as_uint, width)(x) + 0x7fff + (WIDE(as_uint, width)(x) >> 16 & 1)) >> 16)
#define STORE(width, array, p) WIDE(vstore, width)(TO_BF16(width, GATHER(float, width, array)), 0, p)
#define STORE_ALIGNED(width, array, p) *(__global WIDE(ushort, width)*)(p) = TO_BF16(width, GATHER(float, width, array))
#else
#define STORE(width, array, p) WIDE(vstore, width)(GATHER(ELEMENT, width, array), 0, p)
#define STORE_ALIGNED(width, array, p) *(__global WIDE(ELEMENT, width)*)(p) = GATHER(ELEMENT, width, array)
#endif

INLINE Value load_one(const __global Element* from) {
#ifdef DTYPE_F16
  return vload_half(0, from);
#elif defined(DTYPE_BF16)
  return FROM_BITS(1, *from);
#else
  return *from;
#endif
}

// Loads `count` elements, which should be a constant, in the widest vectors that divide it.
INLINE void load_run(Value* to, const __global Element* from, const int count) {
  IN_ANY_VECTORS(count, FETCH, to, from);
}

// The same for an address that is a multiple of those vectors.
INLINE void load_aligned_run(Value* to, const __global Element* from, const int count) {
  IN_ANY_VECTORS(count, FETCH_ALIGNED, to, from);
}
