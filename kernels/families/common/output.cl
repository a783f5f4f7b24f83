// Turns a finished sum into an element of C: alpha and beta for floats; bias and requantization for integers.

// The kernel parameters that "@C" in a manifest's argument list fills. `bias` may be null. So may `requantization`,
// and C then holds the int32 sums; otherwise it has a multiplier and a shift, for each column if they are per channel.
#define OUTPUT_PARAMETERS                                                                                      \
  __global uchar *restrict c_data, long c_offset, uint c_ld, long c_stride, float alpha, float beta,           \
      const __global int *restrict bias, const __global int2 *restrict requantization, int a_zero, int b_zero, \
      int c_zero

#if defined(DTYPE_QSYMM8) || defined(DTYPE_QSYMM8_PER_CHANNEL)
#define B_ZERO 0
#else
#define B_ZERO b_zero
#endif

#define OUTPUT(batch, m, n, k) \
  { c_data, c_offset + (batch)*c_stride, c_ld, m, n, k, alpha, beta, bias, requantization, a_zero, B_ZERO, c_zero }

typedef struct {
  __global uchar* data;
  size_t offset;  // in elements, whose size depends on `requantization`
  size_t ld;
  uint m, n, k;
  float alpha, beta;
  const __global int* bias;
  const __global int2* requantization;
  int a_zero, b_zero, c_zero;
} Output;

#if QUANTIZED
typedef int Result;

// What the sums of one column of C share.
typedef struct {
  Sum offset;
  int multiplier, shift;
} Column;

INLINE Column column_of(const Output out, const uint column) {
#ifdef DTYPE_QSYMM8_PER_CHANNEL
  const int2 scale = out.requantization != 0 ? out.requantization[column] : 0;
#else
  const int2 scale = out.requantization != 0 ? out.requantization[0] : 0;
#endif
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
  if (out.requantization == 0) {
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
