// Work-groups that share a tile of C count their arrivals. OpenCL 1.2 has no fence between work-groups, so this is for
// NVIDIA only.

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
