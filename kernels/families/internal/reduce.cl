// Adds up the parts that split.cl left. The order is fixed, so the result is the same from run to run.

__kernel void reduce(const __global Sum* restrict partial, const long partial_ld, const uint parts, OUTPUT_PARAMETERS,
                     const uint m, const uint n, const uint k) {
  const uint column = get_global_id(0), row = get_global_id(1), batch = get_global_id(2);
  if (column >= n) return;

  Sum sum = 0;
  UNROLL_BY(4) for (uint part = 0; part < parts; ++part) {
    sum += partial[(((size_t)batch * parts + part) * m + row) * partial_ld + column];
  }
  const Output out = OUTPUT(batch, row, m, n, k);
  store_sum(out, sum, out.offset + column, column);
}
