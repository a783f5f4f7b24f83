/* One linear layer with a bias and a ReLU, for any number of rows. Usage: main [MODEL] */

#define CL_TARGET_OPENCL_VERSION 120
#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ROWS = 64, INPUTS = 256, OUTPUTS = 128 };

static void check(gemmsmith_status status) {
  if (status == GEMMSMITH_OK) return;
  fprintf(stderr, "%s\n", gemmsmith_last_error());
  exit(1);
}

static cl_mem filled(cl_context opencl, cl_command_queue queue, size_t count, float value) {
  cl_mem buffer = clCreateBuffer(opencl, CL_MEM_READ_WRITE, count * sizeof value, NULL, NULL);
  clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, count * sizeof value, 0, NULL, NULL);
  return buffer;
}

int main(int argc, char** argv) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context opencl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(opencl, device, 0, NULL);

  gemmsmith_context_options options = GEMMSMITH_CONTEXT_OPTIONS_INIT;
  options.model = argc > 1 ? argv[1] : NULL;
  gemmsmith_context* context = NULL;
  check(gemmsmith_context_create(opencl, device, &options, &context));

  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.m = MAX_ROWS;
  problem.n = OUTPUTS;
  problem.k = INPUTS;
  problem.has_bias = 1;
  problem.activation = GEMMSMITH_RELU;
  cl_mem weights = filled(opencl, queue, (size_t)INPUTS * OUTPUTS, 0.5F);
  gemmsmith_layer* layer = NULL;
  check(gemmsmith_layer_create(context, queue, &problem, weights, NULL, &layer));
  clReleaseMemObject(weights); /* the layer keeps what it needs */

  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  operands.a = filled(opencl, queue, (size_t)MAX_ROWS * INPUTS, 1);
  operands.bias = filled(opencl, queue, OUTPUTS, 3);
  operands.c = filled(opencl, queue, (size_t)MAX_ROWS * OUTPUTS, 0);
  for (size_t rows = 1; rows <= MAX_ROWS; rows *= 8) {
    check(gemmsmith_layer_enqueue(layer, (int64_t)rows, &operands, 0, NULL, NULL));
    float last = 0;
    clEnqueueReadBuffer(queue, operands.c, CL_TRUE, (rows * OUTPUTS - 1) * sizeof last, sizeof last, &last, 0, NULL,
                        NULL);
    printf("m = %zu ends in %g\n", rows, last);
  }
  gemmsmith_layer_destroy(layer);
  gemmsmith_context_destroy(context);
  return 0;
}
