// Turns a finished sum into an element of C: alpha and beta for floats; bias and requantization for integers; or an
// epilogue, if the stage has the argument "@epilogue" straight after "@C".

#include "internal/epilogue.cl"

// OUTPUT_PARAMETERS are the kernel parameters that "@C" in a manifest's argument list fills. `c_layout` is (offset, ld,
// stride). `bias` may be null. Without a requantization, C holds the int32 sums.
#if QUANTIZED
#if defined(DTYPE_QSYMM8_PER_CHANNEL) || defined(DTYPE_U8S8_PER_CHANNEL)
typedef const __global int2* Requantization;  // a multiplier and a shift for each column, or null
INLINE bool is_given(const Requantization requantization) { return requantization != 0; }
INLINE int2 scale_of(const Requantization requantization, const uint column) { return requantization[column]; }
#else
typedef int2 Requantization;  // a multiplier and a shift, or zeros
INLINE bool is_given(const Requantization requantization) { return requantization.x != 0; }
INLINE int2 scale_of(const Requantization requantization, const uint column) { return requantization; }
#endif
#if defined(DTYPE_QASYMM8) || defined(DTYPE_QASYMM8_SIGNED)
#define B_ZERO zero_points.y
#else
#define B_ZERO 0
#endif
#define SCALING_PARAMETERS \
  const __global int *restrict bias, const Requantization requantization, const int3 zero_points
#define SCALING bias, requantization, zero_points.x, B_ZERO, zero_points.z
#else
#define SCALING_PARAMETERS const float alpha, const float beta
#define SCALING alpha, beta
#endif

#define OUTPUT_PARAMETERS __global uchar *restrict c_data, const long3 c_layout, SCALING_PARAMETERS EPILOGUE_PARAMETERS
// OUTPUT is the C of one batch. OUTPUT_FROM is its part from `row` on, so that rows count from there. Where registers
// are scarce, that is best made before the main loop: it then holds fewer than its parts.
#define OUTPUT(batch, m, n, k) OUTPUT_FROM(batch, 0, m, n, k)
#define OUTPUT_FROM(batch, row, m, n, k)                                                                        \
  {                                                                                                             \
    c_data, c_layout.x + (batch)*c_layout.z + (size_t)(row) * (uint)c_layout.y, (uint)c_layout.y, row, m, n, k, \
        SCALING EPILOGUE                                                                                        \
  }

typedef struct {
  __global uchar* data;
  size_t offset;  // of `row`, in elements, whose size depends on `requantization`
  size_t ld;
  uint row, m, n, k;
#if QUANTIZED
  const __global int* bias;
  Requantization requantization;
  int a_zero, b_zero, c_zero;
#else
  float alpha, beta;
#endif
#if HAS_EPILOGUE
  const __global Final *float_bias, *residual,
      *gate;                             // either of the last two may be C, so no element is written twice
  const __global float* channel_scales;  // or null
  float scale, low, high;
#endif
} Output;

INLINE Output from_row(Output out, const uint row) {
  out.offset += row * out.ld;
  out.row += row;
  return out;
}

INLINE bool has_row(const Output out, const int i) { return out.row + i < out.m; }

// `store_sum_at` writes element `at` of C's buffer.
#if HAS_EPILOGUE
typedef float Result;

// What the sums of one column of C share.
typedef struct {
  float scale, bias;
} Column;

INLINE Column column_of(const Output out, const uint column) {
  const float channel_scale = QUANTIZED && out.channel_scales != 0 ? out.channel_scales[column] : 1;
  float bias[1];
  if (HAS_BIAS) FETCH_FINALS(1, bias, out.float_bias + column);
  const Column shared = {out.scale * channel_scale, HAS_BIAS ? bias[0] : 0};
  return shared;
}

#if QUANTIZED
#define PRODUCT(out, sum) (float)as_int(sum + out.k * (Sum)out.a_zero * (Sum)out.b_zero)
#define BETA(out) 0.0f
#else
#define PRODUCT(out, sum) (float)sum
#define BETA(out) out.beta
#endif

// Sets `results` for `width` elements from `at` on. READ(width, to, from) loads them from C, the gate or the residual.
#define FINISH(width, results, out, columns, sums, at, READ)                                                    \
  {                                                                                                             \
    float others[width];                                                                                        \
    UNROLLED(lane, width, results[lane] = PRODUCT(out, sums[lane]) * columns[lane].scale + columns[lane].bias); \
    WIDE(float, width) x = GATHER(float, width, results);                                                       \
    if (BETA(out) != 0) {                                                                                       \
      READ(width, others, (const __global Final*)out.data + at);                                                \
      x += BETA(out) * GATHER(float, width, others);                                                            \
    }                                                                                                           \
    ACTIVATE_VECTOR(width, x, out);                                                                             \
    if (HAS_GATE) {                                                                                             \
      READ(width, others, out.gate + at);                                                                       \
      x *= GATHER(float, width, others);                                                                        \
    }                                                                                                           \
    if (HAS_RESIDUAL) {                                                                                         \
      READ(width, others, out.residual + at);                                                                   \
      x += GATHER(float, width, others);                                                                        \
    }                                                                                                           \
    SCATTER(width, x, results);                                                                                 \
  }

INLINE Result result_at(const Output out, const Sum sum, const size_t at, const uint column) {
  // With initialisers, Mesa would keep these in memory on an Adreno.
  Column columns[1];
  Sum sums[1];
  columns[0] = column_of(out, column);
  sums[0] = sum;
  Result results[1];
  FINISH(1, results, out, columns, sums, at, FETCH_FINALS);
  return results[0];
}

INLINE void store_sum_at(const Output out, const Sum sum, const size_t at, const uint column) {
  const Result result = result_at(out, sum, at, column);
  STORE_FINALS(1, &result, (__global Final*)out.data + at);
}
#elif QUANTIZED
typedef int Result;
#if IS_UNSIGNED
#define LOWEST_ELEMENT 0
#else
#define LOWEST_ELEMENT (-128)
#endif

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
  return clamp(high < 0 ? -magnitude : magnitude, LOWEST_ELEMENT - out.c_zero, LOWEST_ELEMENT + 255 - out.c_zero) +
         out.c_zero;
}

INLINE void store_sum_at(const Output out, const Sum sum, const size_t at, const uint column) {
  if (!is_given(out.requantization)) {
    ((__global Sum*)out.data)[at] = sum + column_of(out, column).offset;
  } else {
    out.data[at] = (uchar)requantize(out, column_of(out, column), sum);
  }
}
#else
typedef float Result;

INLINE Result result_at(const Output out, const Sum sum, const size_t at, const uint column) {
  float result = out.alpha * (float)sum;
  // With beta = 0, C may hold NaN.
  if (out.beta != 0) result += out.beta * (float)load_one((__global Element*)out.data + at);
  return result;
}

INLINE void store_sum_at(const Output out, const Sum sum, const size_t at, const uint column) {
  const Result result = result_at(out, sum, at, column);
  STORE(1, &result, (__global Element*)out.data + at);
}
#endif

INLINE void store_sum(const Output out, const Sum sum, const uint row, const uint column) {
  store_sum_at(out, sum, out.offset + row * out.ld + column, column);
}
