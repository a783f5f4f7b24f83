// All of a call whose alpha is 0. As in BLAS, a NaN in A or B then has no effect.

__kernel void without_product(OUTPUT_PARAMETERS, const uint m, const uint n) {
  const uint column = get_global_id(0), row = get_global_id(1), batch = get_global_id(2);
  if (column >= n) return;

  const Output out = OUTPUT(batch, m, n, 0);
  store_sum(out, 0, row, column);
}
