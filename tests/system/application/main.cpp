// Multiplies with the generated header's choice, and checks every element.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <gemmsmith/runtime.hpp>
#include <iostream>
#include <vector>

#include "selector.hpp"

namespace {

constexpr std::size_t kM = 67;
constexpr std::size_t kN = 45;
constexpr std::size_t kK = 31;

/// Small whole numbers, whose products are exact.
std::vector<float> matrix(std::size_t size, std::size_t period) {
  std::vector<float> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<float>(i % period) - 3;
  return values;
}

}  // namespace

int main() try {
  const cl::Device device = cl::Device::getDefault();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  std::vector<float> a = matrix(kM * kK, 7);
  std::vector<float> b = matrix(kK * kN, 11);
  std::vector<float> c(kM * kN);
  const cl::Buffer a_buffer(queue, a.begin(), a.end(), true);
  const cl::Buffer b_buffer(queue, b.begin(), b.end(), true);
  const cl::Buffer c_buffer(queue, c.begin(), c.end(), false);

  const auto target = app::gemm::find_target(device.getInfo<CL_DEVICE_NAME>());
  const gemmsmith::Problem problem{kM, kN, kK};
  const auto choice = app::gemm::select(target, problem);
  const gemmsmith::runtime::Plan plan({context(), device()}, queue(), choice.config, problem);
  const auto weights = plan.pack({.b = b_buffer()});
  plan.enqueue({.a = a_buffer(), .weights = &weights, .c = c_buffer()});
  cl::copy(queue, c_buffer, c.begin(), c.end());

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < c.size(); ++i) {
    float sum = 0;
    for (std::size_t k = 0; k < kK; ++k) sum += a[i / kN * kK + k] * b[k * kN + i % kN];
    wrong += c[i] == sum ? 0 : 1;
  }
  std::cout << wrong << " wrong, " << (choice.match == app::gemm::Match::device ? "tuned" : "not tuned") << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
