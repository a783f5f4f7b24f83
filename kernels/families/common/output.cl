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
// sum * multiplier / 2^(31 + shift), with the two roundings of gemmlowp, TFLite and Arm Compute Library.
INLINE int rescale(const int sum, const int multiplier, const int shift) {
  const long product = (long)convert_int_sat((long)sum * (1L << max(-shift, 0))) * multiplier;
  const long high = (product + (product >= 0 ? 1L << 30 : 1 - (1L << 30))) / (1L << 31);
  if (shift <= 0) return (int)high;
  const long magnitude = ((high < 0 ? -high : high) + (1L << (shift - 1))) >> shift;
  return (int)(high < 0 ? -magnitude : magnitude);
}

INLINE void store_sum(const Output out, Sum sum, const uint row, const uint column) {
  const size_t at = out.offset + row * out.ld + column;
  sum += out.k * (Sum)out.a_zero * (Sum)out.b_zero;
  if (out.bias != 0) sum += (Sum)out.bias[column];
  if (out.requantization == 0) {
    ((__global int*)out.data)[at] = as_int(sum);
    return;
  }
#ifdef DTYPE_QSYMM8_PER_CHANNEL
  const int2 scale = out.requantization[column];
#else
  const int2 scale = out.requantization[0];
#endif
  const long result = (long)rescale(as_int(sum), scale.x, scale.y) + out.c_zero;
#ifdef DTYPE_QASYMM8
  out.data[at] = convert_uchar_sat(result);
#else
  out.data[at] = as_uchar(convert_char_sat(result));
#endif
}
#else
INLINE void store_sum(const Output out, const Sum sum, const uint row, const uint column) {
  __global Element* c = (__global Element*)out.data + out.offset + row * out.ld + column;
  float result = out.alpha * (float)sum;
  if (out.beta != 0) result += out.beta * (float)load_one(c);  // with beta = 0, C may hold NaN
  STORE(1, &result, c);
}
#endif
