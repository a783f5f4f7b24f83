/* The C API of libgemmsmith.so, which runs tuned GEMMs on an application's own queue and buffers:
 *
 *   C = activation(alpha * A[m,k] * B[k,n] + beta * C + bias) * gate + residual
 *
 * Start each struct from its GEMMSMITH_*_INIT, which lets later releases add fields. Any object may be used from
 * several threads at once. docs/bindings.md has the details. */
#ifndef GEMMSMITH_GEMMSMITH_H
#define GEMMSMITH_GEMMSMITH_H

#include <CL/cl.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gemmsmith_status {
  GEMMSMITH_OK = 0,
  GEMMSMITH_INVALID_INPUT = 1, /* a faulty argument or file */
  GEMMSMITH_UNSUPPORTED = 2,   /* this selector or device cannot do that */
  GEMMSMITH_BUILD_FAILED = 3,  /* the text has the compiler's log */
  GEMMSMITH_OPENCL_ERROR = 4,  /* the driver refused a call */
  GEMMSMITH_OUT_OF_MEMORY = 5, /* on the host */
  GEMMSMITH_INTERNAL_ERROR = 6
} gemmsmith_status;

/* Of this thread's last call that failed. The text lasts until its next failure. */
const char* gemmsmith_last_error(void);
/* What the driver returned then, if that was a GEMMSMITH_OPENCL_ERROR, and else CL_SUCCESS. */
cl_int gemmsmith_last_opencl_status(void);

const char* gemmsmith_version(void);

/* In column-major order, all that is said here of B holds for A, and all that is said of C's columns holds for its
 * rows. So A has the weights, n is the usual length, and the bias has an element for each row. */
enum { GEMMSMITH_ROW_MAJOR = 0, GEMMSMITH_COLUMN_MAJOR = 1 };

/* docs/kernels.md defines the data types and the activations. */
enum {
  GEMMSMITH_F32 = 0,
  GEMMSMITH_F16 = 1,
  GEMMSMITH_F16_ACC16 = 2,
  GEMMSMITH_QASYMM8 = 3,
  GEMMSMITH_QASYMM8_SIGNED = 4,
  GEMMSMITH_QSYMM8 = 5,
  GEMMSMITH_QSYMM8_PER_CHANNEL = 6,
  GEMMSMITH_BF16 = 7,
  GEMMSMITH_F16_Q4_0 = 8,
  GEMMSMITH_F16_Q8_0 = 9,
  GEMMSMITH_F32_Q4_0 = 10,
  GEMMSMITH_F32_Q8_0 = 11,
  GEMMSMITH_U8S8_PER_CHANNEL = 12,
  GEMMSMITH_F16_Q5_0 = 13,
  GEMMSMITH_F16_Q4_K = 14,
  GEMMSMITH_F16_Q6_K = 15,
  GEMMSMITH_F32_Q5_0 = 16,
  GEMMSMITH_F32_Q4_K = 17,
  GEMMSMITH_F32_Q6_K = 18
};

enum {
  GEMMSMITH_NO_ACTIVATION = 0,
  GEMMSMITH_RELU = 1,
  GEMMSMITH_RELU6 = 2,
  GEMMSMITH_GELU = 3,
  GEMMSMITH_GELU_TANH = 4,
  GEMMSMITH_SILU = 5,
  GEMMSMITH_CLAMP = 6
};

/* Where a matrix lies in its buffer, in elements. */
typedef struct gemmsmith_matrix_layout {
  int64_t offset;
  int64_t ld;     /* from one stored row to the next, or column in column-major order */
  int64_t stride; /* from one batch to the next; 0 shares one matrix among all batches */
} gemmsmith_matrix_layout;

typedef struct gemmsmith_layout {
  gemmsmith_matrix_layout a, b, c; /* a gate or a residual lies in its buffer as C does */
} gemmsmith_layout;

typedef struct gemmsmith_problem {
  size_t struct_size;
  int64_t m, n, k;
  int64_t batches;
  const gemmsmith_layout* layout; /* NULL for dense matrices, and a B for each batch */
  int order;
  int dtype;
  int trans_a, trans_b; /* stored as [k,m], and as [n,k] */
  int has_bias;
  int activation;
  int has_residual;
  int float_output; /* for the 8-bit types, which have an epilogue only then: C holds f32 */
  int has_gate;
  int reserved; /* 0 */
} gemmsmith_problem;

#define GEMMSMITH_PROBLEM_INIT                                                                                         \
  {                                                                                                                    \
    sizeof(gemmsmith_problem), 1, 1, 1, 1, NULL, GEMMSMITH_ROW_MAJOR, GEMMSMITH_F32, 0, 0, 0, GEMMSMITH_NO_ACTIVATION, \
        0, 0, 0, 0                                                                                                     \
  }

/* The buffers and scalars of a call. */
typedef struct gemmsmith_operands {
  size_t struct_size;
  cl_mem a, b, c;  /* the one that a layer has as its weights stays NULL */
  cl_mem bias;     /* in C's type. Where C holds integers, it is int32 and optional. */
  cl_mem residual; /* like the gate, it is C itself or apart from it */
  float alpha;     /* with 0, a NaN in A or B has no effect */
  float beta;      /* with 0, C is never read */
  float clamp_low, clamp_high;

  /* For the 8-bit types. Without a requantization or a float output, C holds int32 sums. */
  cl_mem channel_requantization; /* for the per-channel types: a multiplier and a shift for each column */
  cl_mem channel_scales;         /* with a float output: an f32 for each column */
  int32_t multiplier, shift;     /* for the other types; a multiplier of 0 for none */
  int32_t a_zero, b_zero, c_zero;
  int32_t reserved; /* 0 */

  cl_mem gate; /* multiplies the result of the activation */
  /* How many elements further into its buffer each matrix lies in this call than the layout says. */
  int64_t a_offset, b_offset, c_offset, residual_offset, gate_offset;
} gemmsmith_operands;

#define GEMMSMITH_OPERANDS_INIT                                                                                        \
  {                                                                                                                    \
    sizeof(gemmsmith_operands), NULL, NULL, NULL, NULL, NULL, 1, 0, -INFINITY, INFINITY, NULL, NULL, 0, 0, 0, 0, 0, 0, \
        NULL, 0, 0, 0, 0, 0                                                                                            \
  }

/* The multiplier and the shift for a scale, such as a_scale * b_scale / c_scale. */
gemmsmith_status gemmsmith_requantization(double scale, int32_t* multiplier, int32_t* shift);

/* A selector, and the compiled programs of one device. */
typedef struct gemmsmith_context gemmsmith_context;

typedef struct gemmsmith_context_options {
  size_t struct_size;
  const char* model;            /* a model file or a results folder; NULL for the included selectors */
  const char* cache_folder;     /* for compiled programs; NULL for ~/.cache/gemmsmith, and "" for none */
  const char* family_folder;    /* your own kernels, as for --family-dir; or NULL */
  const char* precompiled;      /* a file from `gemmsmith precompile`; or NULL */
  const void* precompiled_data; /* the same, from memory; it is copied */
  size_t precompiled_size;
} gemmsmith_context_options;

#define GEMMSMITH_CONTEXT_OPTIONS_INIT \
  { sizeof(gemmsmith_context_options), NULL, NULL, NULL, NULL, NULL, 0 }

/* `options` may be NULL. */
gemmsmith_status gemmsmith_context_create(cl_context opencl, cl_device_id device,
                                          const gemmsmith_context_options* options, gemmsmith_context** context);
/* Its layers stay usable. NULL is allowed. */
void gemmsmith_context_destroy(gemmsmith_context* context);
/* How many programs it has compiled from source. */
size_t gemmsmith_context_builds(const gemmsmith_context* context);
/* A line for each choice that has failed so far, and one if the precompiled programs are stale. The text lasts as long
 * as the context. */
const char* gemmsmith_context_warning(const gemmsmith_context* context);

/* Enqueues one GEMM on any queue. The first call with a problem may compile, check and allocate. The events are as
 * in OpenCL, but a call also follows the context's earlier ones on its queue, which the context retains. */
gemmsmith_status gemmsmith_gemm(gemmsmith_context* context, cl_command_queue queue, const gemmsmith_problem* problem,
                                const gemmsmith_operands* operands, cl_uint wait_count, const cl_event* wait_for,
                                cl_event* done);

/* A GEMM for every length from 1 on, whose calls never allocate or compile. */
typedef struct gemmsmith_layer gemmsmith_layer;

enum { GEMMSMITH_M = 1, GEMMSMITH_N = 2, GEMMSMITH_K = 4, GEMMSMITH_BATCHES = 8 };

typedef struct gemmsmith_layer_options {
  size_t struct_size;
  size_t max_packings;   /* forms of the weights to keep, if the selector's choices need several */
  int varying;           /* the sizes that grow with the length, joined by |; 0 for the usual one */
  int allocates_scratch; /* if 0, call gemmsmith_layer_use_scratch before the first call */
  int weights_in_place;  /* if 1, it may go on reading the buffer of the weights, and so save a copy */
  int reserved;          /* 0 */
} gemmsmith_layer_options;

#define GEMMSMITH_LAYER_OPTIONS_INIT \
  { sizeof(gemmsmith_layer_options), 1, 0, 1, 0, 0 }

/* `longest` is the problem at its greatest length. With NULL for `weights`, each call takes both A and B. `options` may
 * be NULL. It waits until the queue has packed or copied the weights, whose buffer is then free. */
gemmsmith_status gemmsmith_layer_create(const gemmsmith_context* context, cl_command_queue queue,
                                        const gemmsmith_problem* longest, cl_mem weights,
                                        const gemmsmith_layer_options* options, gemmsmith_layer** layer);
/* NULL is allowed. */
void gemmsmith_layer_destroy(gemmsmith_layer* layer);

gemmsmith_status gemmsmith_layer_enqueue(const gemmsmith_layer* layer, int64_t length,
                                         const gemmsmith_operands* operands, cl_uint wait_count,
                                         const cl_event* wait_for, cl_event* done);

/* The memory that a call needs, which holds nothing between calls. It may be 0. */
size_t gemmsmith_layer_scratch_bytes(const gemmsmith_layer* layer);
/* Layers may share a buffer if they are on one queue, and one thread at a time calls them. */
gemmsmith_status gemmsmith_layer_use_scratch(gemmsmith_layer* layer, cl_mem buffer);

/* How many forms of the weights it holds. */
size_t gemmsmith_layer_packings(const gemmsmith_layer* layer);
/* Only with weights_in_place. If so, the buffer of the weights must stay unchanged, though the caller may release it.
 */
int gemmsmith_layer_reads_weights_in_place(const gemmsmith_layer* layer);
/* The configuration that runs a length. Like the next, the text lasts as long as the layer. */
gemmsmith_status gemmsmith_layer_config(const gemmsmith_layer* layer, int64_t length, const char** config);
/* Why it may be slow; empty if nothing is known against it. */
const char* gemmsmith_layer_warning(const gemmsmith_layer* layer);

#ifdef __cplusplus
}
#endif

#endif
