// The data types. Every other source is written in terms of these names, so one kernel serves all types.
//
//   Element  how A and B are stored
//   Value    an element in a register
//   Sum      an accumulator; unsigned for integers, where wrapping is defined
//   RhsValue a Value of B as it is multiplied, which may differ from A's in being signed
//
// It also has the macros of internal/unroll.cl, which keep arrays in registers, and the vector loads and stores of
// internal/vectors.cl.

#include "internal/unroll.cl"

// With weights in blocks, all else is as in the type of A and C.
#if defined(BLOCKS_WITH_F16)
#define DTYPE_F16
#elif defined(BLOCKS_WITH_F32)
#define DTYPE_F32
#endif

#if defined(DTYPE_F32)
#define ELEMENT float
#define VALUE float
#define SUM float
#elif defined(DTYPE_F16)
#define HALF_STORAGE 1
#define ELEMENT half
#define VALUE float
#define SUM float
#elif defined(DTYPE_F16_ACC16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALF_STORAGE 1
#define ELEMENT half
#define VALUE half
#define SUM half
#if NVIDIA_SM
#define restrict  // it leads to read-only loads of half vectors, on which NVIDIA's compiler gives up
#endif
#elif defined(DTYPE_BF16)
#define ELEMENT ushort
#define VALUE float
#define SUM float
#elif defined(DTYPE_QASYMM8) || defined(DTYPE_U8S8_PER_CHANNEL)
#define QUANTIZED 1
#define IS_UNSIGNED 1
#define ELEMENT uchar
#define VALUE uchar
#define SUM uint
#else
#define QUANTIZED 1
#define ELEMENT char
#define VALUE char
#define SUM uint
#endif

#ifndef QUANTIZED
#define QUANTIZED 0
#endif
#ifndef HALF_STORAGE
#define HALF_STORAGE 0
#endif

#ifdef DTYPE_U8S8_PER_CHANNEL
#define RHS_VALUE char
#else
#define RHS_VALUE VALUE
#endif

typedef ELEMENT Element;
typedef VALUE Value;
typedef RHS_VALUE RhsValue;
typedef SUM Sum;
#ifdef DTYPE_F32
#define ELEMENT_BYTES 4
#else
#define ELEMENT_BYTES (QUANTIZED ? 1 : 2)
#endif

#define CEIL_DIV(x, y) (((x) + (y)-1) / (y))

// K as the compiler should see it: a constant if the configuration has one build for each K.
#if STATIC_K
#define DEPTH(k) ((uint)STATIC_K)
#else
#define DEPTH(k) (k)
#endif

#include "internal/vectors.cl"
