// Multiplies activations by constant weights, with the configuration that a tuned model chooses.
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
  const gemmsmith::Problem problem{.m = kM, .n = kN, .k = kK};
  const gs::Selector selector = argc == 2 ? gs::Selector(argv[1], device()) : gs::Selector(device());
  const auto choice = selector.select(problem);
  const gs::Context kernels(context(), device());
  const gs::Plan plan(kernels, queue(), choice.config, problem);
  const gs::Weights weights = plan.pack({.b = b_buffer()});

  // For each input.
  plan.enqueue({.a = a_buffer(), .weights = &weights, .c = c_buffer()});

  cl::copy(queue, c_buffer, c.begin(), c.end());
  std::cout << choice.config << " (" << name_of(choice.match) << ")\nfirst " << c.front() << ", last " << c.back()
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
