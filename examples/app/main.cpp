// Multiplies activations by constant weights, with the configurations that a tuned model chooses.
// Usage: example [MODEL.json]

#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <gemmsmith/runtime.hpp>
#include <iostream>
#include <numeric>
#include <vector>

namespace gs = gemmsmith::runtime;

int main(int argc, char** argv) try {
  if (argc > 2) throw std::invalid_argument("usage: example [MODEL.json]");

  // The application's own OpenCL objects.
  const cl::Device device = cl::Device::getDefault();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  constexpr std::size_t kMaxM = 32;
  constexpr std::size_t kM = 20;
  constexpr std::size_t kN = 300;
  constexpr std::size_t kK = 100;
  std::vector<float> a(kM * kK);
  std::iota(a.begin(), a.end(), 0.0F);
  std::vector<float> b(kK * kN, 2);
  std::vector<float> c(kM * kN);
  const cl::Buffer a_buffer(queue, a.begin(), a.end(), true);
  const cl::Buffer b_buffer(queue, b.begin(), b.end(), true);
  const cl::Buffer c_buffer(queue, c.begin(), c.end(), false);

  // At start-up.
  const gs::Selector selector = argc == 2 ? gs::Selector(argv[1], device()) : gs::Selector(device());
  const gs::Context kernels(context(), device());
  const gs::Layer layer(kernels, queue(), selector, {.m = kMaxM, .n = kN, .k = kK}, b_buffer());

  // For each input, with any m up to the largest.
  layer.enqueue(kM, {.a = a_buffer(), .c = c_buffer()});

  cl::copy(queue, c_buffer, c.begin(), c.end());
  std::cout << layer.config(kM) << " (" << name_of(selector.select({kM, kN, kK}).match) << ")\nfirst " << c.front()
            << ", last " << c.back() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
