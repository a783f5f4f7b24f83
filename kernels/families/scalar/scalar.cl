// The plainest GEMM: no tiles, vectors, local memory or packing, so that a compiler has the least to get wrong.

// Element (x, k) of a matrix, where x is a row of A or a column of B.
INLINE Value value_at(const __global Element* data, const long3 layout, const uint batch, const uint x, const uint k,
                      const int k_contiguous) {
  return load_one(data + layout.x + batch * layout.z + (k_contiguous ? x * layout.y + k : k * layout.y + x));
}

__kernel void gemm_scalar(const __global Element* a, const long3 a_layout, const __global Element* b,
                          const long3 b_layout, OUTPUT_PARAMETERS, const uint m, const uint n, const uint k,
                          const int trans_a, const int trans_b) {
  const uint column = get_global_id(0), row = get_global_id(1), batch = get_global_id(2);
  if (column >= n) return;

  const Output out = OUTPUT(batch, m, n, 0);  // without a K, the zero points are not taken out a second time
  Sum sum = 0;
  for (uint i = 0; i < k; ++i) {
    const Value lhs = value_at(a, a_layout, batch, row, i, !trans_a);
#if QUANT_BITS
    const __global uchar* stored = stored_at((const __global uchar*)b, b_layout, batch, column, i);
    sum += lhs *
           weight_from(unsigned_quant(stored, i % STORED_K), scale_bits(stored, i % STORED_K), super_bits(stored), i);
#elif QUANTIZED
    sum += (lhs - out.a_zero) * ((RhsValue)value_at(b, b_layout, batch, column, i, trans_b) - out.b_zero);
#else
    sum += lhs * value_at(b, b_layout, batch, column, i, trans_b);
#endif
  }
  store_sum(out, sum, row, column);
}
