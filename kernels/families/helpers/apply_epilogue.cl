// The epilogue in a launch of its own, after a family that cannot fuse it has left its result in C.

__kernel void apply_epilogue(OUTPUT_PARAMETERS, const uint m, const uint n) {
  const uint column = get_global_id(0), row = get_global_id(1), batch = get_global_id(2);
  if (column >= n) return;

  Output out = OUTPUT_FROM(batch, row, m, n, 0);  // without a K, the zero points are not taken out a second time
  const size_t at = out.offset + column;
#if QUANTIZED
  store_sum_at(out, ((const __global Sum*)out.data)[at], at, column);
#else
  out.scale = 0;
  out.beta = 1;
  store_sum_at(out, 0, at, column);
#endif
}
