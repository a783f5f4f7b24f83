// Turns a finished sum into an element of C: alpha and beta for floats; bias and requantization for integers.

// OUTPUT_PARAMETERS are the kernel parameters that "@C" in a manifest's argument list fills. `c_layout` is (offset, ld,
// stride). `bias` may be null. Without a requantization, C holds the int32 sums.
#if QUANTIZED
#ifdef DTYPE_QSYMM8_PER_CHANNEL
typedef const __global int2* Requantization;  // a multiplier and a shift for each column, or null
INLINE bool is_given(const Requantization requantization) { return requantization != 0; }
INLINE int2 scale_of(const Requantization requantization, const uint column) { return requantization[column]; }
#else
typedef int2 Requantization;  // a multiplier and a shift, or zeros
INLINE bool is_given(const Requantization requantization) { return requantization.x != 0; }
INLINE int2 scale_of(const Requantization requantization, const uint column) { return requantization; }
#endif
#if defined(DTYPE_QSYMM8) || defined(DTYPE_QSYMM8_PER_CHANNEL)
#define B_ZERO 0
#else
#define B_ZERO zero_points.y
#endif
#define SCALING_PARAMETERS \
  const __global int *restrict bias, const Requantization requantization, const int3 zero_points
#define SCALING bias, requantization, zero_points.x, B_ZERO, zero_points.z
#else
#define SCALING_PARAMETERS const float alpha, const float beta
#define SCALING alpha, beta
#endif

#define OUTPUT_PARAMETERS __global uchar *restrict c_data, const long3 c_layout, SCALING_PARAMETERS
#define OUTPUT(batch, m, n, k) \
  { c_data, c_layout.x + (batch)*c_layout.z, (uint)c_layout.y, m, n, k, SCALING }

typedef struct {
  __global uchar* data;
  size_t offset;  // in elements, whose size depends on `requantization`
  size_t ld;
  uint m, n, k;
#if QUANTIZED
  const __global int* bias;
  Requantization requantization;
  int a_zero, b_zero, c_zero;
#else
  float alpha, beta;
#endif
} Output;

#if QUANTIZED
typedef int Result;

// What the sums of one column of C share.
typedef struct {
  Sum offset;
  int multiplier, shift;
} Column;

INLINE Column column_of(const Output out, const uint column) {
  const int2 scale = is_given(out.requantization) ? scale_of(out.requantization, column) : 0;
  const Sum bias = out.bias != 0 ? out.bias[column] : 0;
  const Column shared = {out.k * (Sum)out.a_zero * (Sum)out.b_zero + bias, scale.x, scale.y};
  return shared;
}

// sum * multiplier / 2^(31 + shift), with the two roundings of gemmlowp, TFLite and Arm Compute Library. Whatever
// the left shift would carry past 32 bits, or past 16 places, ends far outside 8 bits either way.
INLINE Result requantize(const Output out, const Column column, const Sum sum) {
  const int left = clamp(-column.shift, 0, 16), right = max(column.shift, 0);
  const int scaled = as_int(as_uint(clamp(as_int(sum + column.offset), INT_MIN >> left, INT_MAX >> left)) << left);
  const int high = (int)(((long)scaled * column.multiplier + (1L << 30)) >> 31);
  const int magnitude = (int)((abs(high) + (1U << right >> 1)) >> right);
#ifdef DTYPE_QASYMM8
  const int lowest = 0;
#else
  const int lowest = -128;
#endif
  return clamp(high < 0 ? -magnitude : magnitude, lowest - out.c_zero, lowest + 255 - out.c_zero) + out.c_zero;
}

INLINE void store_sum(const Output out, const Sum sum, const uint row, const uint column) {
  const size_t at = out.offset + row * out.ld + column;
  if (!is_given(out.requantization)) {
    ((__global Sum*)out.data)[at] = sum + column_of(out, column).offset;
  } else {
    out.data[at] = (uchar)requantize(out, column_of(out, column), sum);
  }
}
#else
typedef float Result;

INLINE void store_sum(const Output out, const Sum sum, const uint row, const uint column) {
  __global Element* c = (__global Element*)out.data + out.offset + row * out.ld + column;
  float result = out.alpha * (float)sum;
  if (out.beta != 0) result += out.beta * (float)load_one(c);  // with beta = 0, C may hold NaN
  STORE(1, &result, c);
}
#endif

// NVIDIA makes a wide store only of whole words, and only where it is told that the address is aligned.
INLINE void store_words(__global Element* to, const Result* results, const int count) {
  uint words[4];
  UNROLL for (int w = 0; w < count * ELEMENT_BYTES / 4; ++w) {
#if QUANTIZED
    words[w] = as_uint(GATHER(uchar, 4, results + 4 * w));
#elif HALF_STORAGE
    STORE(2, results + 2 * w, (half*)&words[w]);
#else
    words[w] = as_uint(results[w]);
#endif
  }
  if (count * ELEMENT_BYTES == 16) *(__global uint4*)to = GATHER(uint, 4, words);
  if (count * ELEMENT_BYTES == 8) *(__global uint2*)to = GATHER(uint, 2, words);
  if (count * ELEMENT_BYTES == 4) *(__global uint*)to = words[0];
}

// How many of `count` results one such store takes at best; 0 if they do not fill a word.
INLINE int widest_store(const int count) {
  return !NVIDIA_SM || count * ELEMENT_BYTES < 4 ? 0 : count * ELEMENT_BYTES > 16 ? 16 / ELEMENT_BYTES : count;
}

// Stores `count` results, a power of two, side by side.
INLINE void store_run(__global Element* to, const Result* results, const int count) {
  const int wide = widest_store(count);
  if (wide > 0 && (size_t)to % (wide * ELEMENT_BYTES) == 0) {
    UNROLL for (int at = 0; at < count; at += wide) store_words(to + at, results + at, wide);
  } else if (wide >= 8 && (size_t)to % (4 * ELEMENT_BYTES) == 0) {
    UNROLL for (int at = 0; at < count; at += 4) store_words(to + at, results + at, 4);
  } else {
#define MOVE(width, at) STORE(width, results + at, to + at)
    IN_VECTORS(count, MOVE)
#undef MOVE
  }
}
