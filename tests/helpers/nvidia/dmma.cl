// Stands in for kernels/families/dmma/instructions.cl, which has the layout. Its operands were floats.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

INLINE void multiply_supplied(__local float* supplied, double* sums, const double4 a, const double2 b) {
  const uint item = get_local_id(0) % 32;
  supplied += (get_local_id(0) - item) * SUPPLIED_WORDS;
  barrier(CLK_LOCAL_MEM_FENCE);
  vstore4(convert_float4(a), 0, supplied + item * SUPPLIED_WORDS);
  vstore2(convert_float2(b), 2, supplied + item * SUPPLIED_WORDS);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int x = 0; x < 4 * 8; ++x) {
    const int sum = x / 8, k = x % 8, column = item % 4 * 2 + sum % 2;
    sums[sum] += (double)supplied[(item / 4 * 4 + k % 4) * SUPPLIED_WORDS + k / 4 * 2 + sum / 2] *
                 supplied[(column * 4 + k % 4) * SUPPLIED_WORDS + 4 + k / 4];
  }
}

#define dmma(sums, a, b) multiply_supplied((__local float*)supplied, sums, a, b)
