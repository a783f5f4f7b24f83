// Copies a B that is stored as [n,k] to [k,n], without gaps.

#if ELEMENT_BYTES == 4
typedef uint Bits;
#elif ELEMENT_BYTES == 2
typedef ushort Bits;
#else
typedef uchar Bits;
#endif

__kernel void untranspose(const __global Bits* restrict b, const long3 b_layout, __global Bits* restrict plain,
                          const uint n, const uint k) {
  const size_t column = get_global_id(0), row = get_global_id(1), batch = get_global_id(2);
  if (column >= n || row >= k) return;
  plain[(batch * k + row) * n + column] = b[b_layout.x + batch * b_layout.z + column * b_layout.y + row];
}
