// What PoCL's built-ins lack on a real CPU.

#if defined(__x86_64__) || defined(__aarch64__)
// OpenCL's own prefetch does nothing there. This one never faults, so the address may lie past its buffer.
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address))

// Its vloadn and vstoren move a vector in up to eight pieces.
typedef float8 __attribute__((aligned(4))) Unaligned8;
typedef float16 __attribute__((aligned(4))) Unaligned16;
#undef vload8
#undef vload16
#undef vstore8
#undef vstore16
#define vload8(offset, p) ((const __global Unaligned8*)(p))[offset]
#define vload16(offset, p) ((const __global Unaligned16*)(p))[offset]
#define vstore8(value, offset, p) ((__global Unaligned8*)(p))[offset] = (value)
#define vstore16(value, offset, p) ((__global Unaligned16*)(p))[offset] = (value)
#else
#define PREFETCH(address)
#endif
