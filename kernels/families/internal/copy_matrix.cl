// Copies matrices from one layout into another, with zeros where the source has ended. x runs along the target's rows.
//
//   from_steps   the source's offset, and its steps along x, y and the batches
//   to_steps     the target's offset, and its steps along y and the batches
//   sizes        the source's width and height, and then the target's

#if ELEMENT_BYTES == 4
typedef uint Bits;
#elif ELEMENT_BYTES == 2
typedef ushort Bits;
#else
typedef uchar Bits;
#endif

__kernel void copy_matrix(const __global Bits* restrict from, const long4 from_steps, __global Bits* restrict to,
                          const long3 to_steps, const int4 sizes) {
  const long x = get_global_id(0), y = get_global_id(1), batch = get_global_id(2);
  if (x >= sizes.z || y >= sizes.w) return;
  const long at = from_steps.x + x * from_steps.y + y * from_steps.z + batch * from_steps.w;
  to[to_steps.x + x + y * to_steps.y + batch * to_steps.z] = x < sizes.x && y < sizes.y ? from[at] : 0;
}
