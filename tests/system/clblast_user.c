/* Calls each of CLBlast's GEMMs in C, rightly and wrongly. At the first surprise it aborts, so that no count is
 * printed. An argument names another task in `main`. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_half.h>
#include <assert.h>
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 64 };

static cl_context context;
static cl_command_queue queue;

static cl_mem filled(const void* value, size_t size) {
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, COUNT * size, NULL, NULL);
  clEnqueueFillBuffer(queue, buffer, value, size, 0, COUNT * size, 0, NULL, NULL);
  return buffer;
}

static cl_mem floats(float value) { return filled(&value, sizeof value); }

static cl_half half_of(float value) { return cl_half_from_float(value, CL_HALF_RTE); }

static cl_mem halves(float value) {
  const cl_half half = half_of(value);
  return filled(&half, sizeof half);
}

static float float_at(cl_mem buffer, size_t index) {
  float value = 0;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL);
  return value;
}

static float half_at(cl_mem buffer, size_t index) {
  cl_half value = 0;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL);
  return cl_half_to_float(value);
}

#define PLAIN CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 2, 3, 4

static void in_floats(void) {
  cl_mem a = floats(1);
  cl_mem b = floats(2);
  cl_mem c = floats(100);
  cl_event done = NULL;
  assert(CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, 2, 3, 4, 1, a, 0, 2, b, 0, 3, 1,
                      c, 0, 2, &queue, &done) == CLBlastSuccess);
  assert(clWaitForEvents(1, &done) == CL_SUCCESS && float_at(c, 5) == 108 && float_at(c, 6) == 100);
  assert(CLBlastSgemmWithTempBuffer(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, 2, 3, 4, 3, a, 0, 2,
                                    b, 0, 3, 0, c, 0, 2, &queue, NULL, NULL) == CLBlastSuccess);
  assert(float_at(c, 5) == 24);
  assert(CLBlastSgemmStridedBatched(PLAIN, 2, a, 0, 4, 8, b, 0, 3, 0, 0, c, 0, 3, 6, 2, &queue, NULL) ==
         CLBlastSuccess);
  assert(float_at(c, 11) == 16 && float_at(c, 12) == 100);

  const float alphas[] = {1, 1, 1};
  const size_t even[] = {0, 10, 20};
  const size_t uneven[] = {40, 30, 50};
  const size_t too_far[] = {40, 30, 60};
  assert(CLBlastSgemmBatched(PLAIN, alphas, a, even, 4, b, even, 3, alphas, c, even, 3, 3, &queue, NULL) ==
         CLBlastSuccess);
  assert(CLBlastSgemmBatched(PLAIN, alphas, a, even, 4, b, even, 3, alphas, c, uneven, 3, 3, &queue, NULL) ==
         CLBlastSuccess);
  assert(float_at(c, 25) == 108 && float_at(c, 35) == 108 && float_at(c, 55) == 108);

  assert(CLBlastSgemmBatched(PLAIN, alphas, a, even, 4, b, even, 3, alphas, c, too_far, 3, 3, &queue, NULL) ==
         CLBlastInsufficientMemoryC);
  assert(float_at(c, 35) == 108);
  assert(CLBlastSgemm(PLAIN, 1, a, 0, 3, b, 0, 3, 0, c, 0, 3, &queue, NULL) == CLBlastInvalidLeadDimA);
  assert(CLBlastSgemm(PLAIN, 1, a, 0, 4, NULL, 0, 3, 0, c, 0, 3, &queue, NULL) == CLBlastInvalidMatrixB);
  assert(CLBlastSgemmStridedBatched(PLAIN, 1, a, 0, 4, 8, b, 0, 3, 0, 0, c, 0, 3, 6, 0, &queue, NULL) ==
         CLBlastInvalidBatchCount);
}

static void in_halves(void) {
  cl_mem a = halves(1);
  cl_mem b = halves(2);
  cl_mem c = halves(100);
  const cl_half scales[] = {half_of(0.5F), half_of(2)};
  const size_t offsets[] = {20, 30};
  assert(CLBlastHgemm(PLAIN, scales[0], a, 0, 4, b, 0, 3, scales[1], c, 0, 3, &queue, NULL) == CLBlastSuccess);
  assert(CLBlastHgemmStridedBatched(PLAIN, scales[1], a, 0, 4, 8, b, 0, 3, 12, 0, c, 6, 3, 6, 2, &queue, NULL) ==
         CLBlastSuccess);
  assert(CLBlastHgemmBatched(PLAIN, scales, a, offsets, 4, b, offsets, 3, scales, c, offsets, 3, 2, &queue, NULL) ==
         CLBlastSuccess);
  assert(half_at(c, 5) == 204 && half_at(c, 17) == 16 && half_at(c, 25) == 54 && half_at(c, 35) == 216);
}

static size_t below(int limit) { return (size_t)(rand() % limit); }

static void print_statuses(void) {
  const cl_mem buffers[] = {floats(1), floats(1), floats(1)};
  const float scales[] = {1, 1, 1};
  for (int call = 0; call < 1500; ++call) {
    const CLBlastLayout order = below(2) == 0 ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor;
    const CLBlastTranspose trans_a = below(2) == 0 ? CLBlastTransposeNo : CLBlastTransposeConjugate;
    const CLBlastTranspose trans_b = below(2) == 0 ? CLBlastTransposeNo : CLBlastTransposeYes;
    size_t sizes[3];
    size_t lds[3];
    size_t offsets[3][3];
    for (int i = 0; i < 3; ++i) {
      sizes[i] = below(6);
      lds[i] = below(9);
      for (int batch = 0; batch < 3; ++batch) offsets[i][batch] = below(50);
    }
    const size_t batches = below(4);
#define HEAD order, trans_a, trans_b, sizes[0], sizes[1], sizes[2]
#define PLACED(i) buffers[i], offsets[i][0], lds[i]
    printf("%d ", CLBlastSgemm(HEAD, 1, PLACED(0), PLACED(1), 0, PLACED(2), &queue, NULL));
    printf("%d ", CLBlastSgemmStridedBatched(HEAD, 1, PLACED(0), offsets[0][1], PLACED(1), offsets[1][1], 0, PLACED(2),
                                             offsets[2][1], batches, &queue, NULL));
    printf("%d\n", CLBlastSgemmBatched(HEAD, scales, buffers[0], offsets[0], lds[0], buffers[1], offsets[1], lds[1],
                                       scales, buffers[2], offsets[2], lds[2], batches, &queue, NULL));
  }
  clFinish(queue);
}

/* As ggml does it: a queue that is out of order, and events. A barrier holds all calls back until they are enqueued. */
static void out_of_order(cl_device_id device) {
  enum { LENGTHS = 12 };
  cl_mem a = floats(1);
  cl_mem b = floats(2);
  cl_mem c = floats(0);
  clFinish(queue);
  queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_event gate = clCreateUserEvent(context, NULL);
  clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
  cl_event done = NULL;
  for (size_t n = 1; n <= LENGTHS; ++n) {
    assert(CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeYes, CLBlastTransposeNo, 3, n, 4, 1, a, 0, 4, b, 0, 4, 1,
                        c, 0, 3, &queue, &done) == CLBlastSuccess);
    clEnqueueBarrierWithWaitList(queue, 1, &done, NULL);
  }
  clSetUserEventStatus(gate, CL_COMPLETE);
  assert(float_at(c, 0) == 8 * LENGTHS && float_at(c, 3 * LENGTHS - 1) == 8);
}

/* Ten small batches that are unevenly spaced, which are left to CLBlast. */
static void passed_on(void) {
  const float ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  const size_t offsets[] = {6, 0, 12, 18, 24, 30, 36, 42, 48, 54};
  const size_t zeros[10] = {0};
  cl_mem a = floats(1);
  cl_mem c = floats(1);
  for (int call = 0; call < 2; ++call) {
    assert(CLBlastSgemmBatched(PLAIN, ones, a, zeros, 4, a, zeros, 3, ones, c, offsets, 3, 10, &queue, NULL) ==
           CLBlastSuccess);
  }
  assert(float_at(c, 59) == 9);
}

static cl_uint references_to_context(void) {
  cl_uint count = 0;
  clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
  return count;
}

static void in_many_contexts(cl_device_id device) {
  for (int turn = 0; turn < 10; ++turn) {
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem a = floats(1);
    cl_mem c = floats(0);
    assert(CLBlastSgemm(PLAIN, 1, a, 0, 4, a, 0, 3, 0, c, 0, 3, &queue, NULL) == CLBlastSuccess && float_at(c, 5) == 4);
  }
}

static void clearing(void) {
  cl_mem a = floats(1);
  cl_mem c = floats(0);
  assert(CLBlastSgemm(PLAIN, 1, a, 0, 4, a, 0, 3, 0, c, 0, 3, &queue, NULL) == CLBlastSuccess && float_at(c, 5) == 4);
  const cl_uint before = references_to_context();
  assert(CLBlastClearCache() == CLBlastSuccess && references_to_context() < before);
  assert(CLBlastSgemm(PLAIN, 1, a, 0, 4, a, 0, 3, 1, c, 0, 3, &queue, NULL) == CLBlastSuccess && float_at(c, 5) == 8);
}

int main(int argc, char** argv) {
  const char* task = argc > 1 ? argv[1] : "";
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  if (strcmp(task, "statuses") == 0) print_statuses();
  if (strcmp(task, "out-of-order") == 0) out_of_order(device);
  if (strcmp(task, "passed-on") == 0) passed_on();
  if (strcmp(task, "contexts") == 0) in_many_contexts(device);
  if (strcmp(task, "clearing") == 0) clearing();
  if (argc == 1) {
    in_floats();
    in_halves();
  }
  return 0;
}
