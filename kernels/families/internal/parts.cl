// Work-groups that share the sum over K for one tile of C each take a part, and count their arrivals.

// The steps [x, y) of `count` that fall to one of the `parts`. `each` is count / parts.
INLINE uint2 steps_of_part(const uint count, const uint parts, const uint each, const uint part) {
  const uint rest = count - each * parts;
  return (uint2)(part * each + min(part, rest), (part + 1) * each + min(part + 1, rest));
}

// OpenCL 1.2 has no fence between work-groups, so this is for NVIDIA only.
#if SINGLE_LAUNCH
// The last of `count` to arrive gets true, sees all that the others wrote before, and leaves the counter at 0.
INLINE bool counts_last(__global uint* counter, const uint count) {
  uint earlier;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(earlier)
               : "l"(counter), "r"(count - 1)
               : "memory");
  return earlier == count - 1;
}
#endif
