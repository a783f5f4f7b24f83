// An application that multiplies three times on the CPU, for tests that give it another driver. It prints how many
// elements were wrong, a layer's configuration, and the context's warning. $GEMMSMITH_MODEL names its model.
//
// Usage: gemmsmith-multiply layer|call|clblast f32|f32_q4_0 M N K

#include <clblast_c.h>

#include <iostream>

#include "gemmsmith/gemmsmith.h"
#include "runtime/opencl.hpp"

namespace {

void require(bool holds) {
  if (!holds) throw std::runtime_error(gemmsmith_last_error());
}

float element_of_a(std::size_t row, std::size_t k) { return static_cast<float>((3 * row + k) % 7) - 3; }
int element_of_b(std::size_t k, std::size_t column) { return static_cast<int>((k + 2 * column) % 5) - 2; }

template <typename Element>
cl::Buffer on_device(const cl::Context& context, std::vector<Element> values) {
  return {context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(Element), values.data()};
}

template <typename Function>
std::vector<float> matrix_of(std::size_t rows, std::size_t columns, Function element) {
  std::vector<float> values;
  for (std::size_t i = 0; i < rows * columns; ++i) {
    values.push_back(static_cast<float>(element(i / columns, i % columns)));
  }
  return values;
}

/// With a scale of 1.
std::vector<int8_t> b_in_blocks(std::size_t n, std::size_t k) {
  std::vector<int8_t> bytes;
  for (std::size_t first = 0; first < n * k; first += 32) {
    bytes.insert(bytes.end(), {0x00, 0x3c});
    const auto quant = [&](std::size_t i) { return element_of_b(first % k + i, first / k) + 8; };
    for (std::size_t i = 0; i < 16; ++i) bytes.push_back(static_cast<int8_t>(quant(i) + 16 * quant(i + 16)));
  }
  return bytes;
}

void multiply(const std::string& interface, bool is_in_blocks, std::size_t m, std::size_t n, std::size_t k) {
  const cl::Context opencl(CL_DEVICE_TYPE_CPU);
  cl::CommandQueue queue(opencl);
  const cl::Buffer a = on_device(opencl, matrix_of(m, k, element_of_a));
  const cl::Buffer b =
      is_in_blocks ? on_device(opencl, b_in_blocks(n, k)) : on_device(opencl, matrix_of(k, n, element_of_b));
  std::vector<float> found(m * n);
  const cl::Buffer c = on_device(opencl, found);

  gemmsmith_context_options options = GEMMSMITH_CONTEXT_OPTIONS_INIT;
  options.model = std::getenv("GEMMSMITH_MODEL");
  gemmsmith_context* context = nullptr;
  require(gemmsmith_context_create(opencl(), queue.getInfo<CL_QUEUE_DEVICE>()(), &options, &context) == GEMMSMITH_OK);
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  std::tie(problem.m, problem.n, problem.k) = std::tuple(m, n, k);
  problem.dtype = is_in_blocks ? GEMMSMITH_F32_Q4_0 : GEMMSMITH_F32;
  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  std::tie(operands.a, operands.c, operands.beta) = std::tuple(a(), c(), 1.0F);
  gemmsmith_layer* layer = nullptr;
  const char* config = "";
  if (interface == "layer") {
    require(gemmsmith_layer_create(context, queue(), &problem, b(), nullptr, &layer) == GEMMSMITH_OK);
    gemmsmith_layer_config(layer, problem.m, &config);
  } else {
    operands.b = b();
  }

  constexpr int kCalls = 3;
  for (int call = 0; call < kCalls; ++call) {
    if (interface == "clblast") {
      require(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, 1, a(), 0, k, b(), 0,
                           n, 1, c(), 0, n, &queue(), nullptr) == CLBlastSuccess);
    } else {
      require((layer != nullptr
                   ? gemmsmith_layer_enqueue(layer, problem.m, &operands, 0, nullptr, nullptr)
                   : gemmsmith_gemm(context, queue(), &problem, &operands, 0, nullptr, nullptr)) == GEMMSMITH_OK);
    }
  }
  cl::copy(queue, c, found.begin(), found.end());
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < found.size(); ++at) {
    float sum = 0;
    for (std::size_t i = 0; i < k; ++i) sum += element_of_a(at / n, i) * static_cast<float>(element_of_b(i, at % n));
    wrong += found[at] == kCalls * sum ? 0 : 1;
  }
  std::cout << wrong << " wrong\n" << config << '\n' << gemmsmith_context_warning(context) << '\n';
  gemmsmith_layer_destroy(layer);
  gemmsmith_context_destroy(context);
}

}  // namespace

int main(int count, char** words) try {
  unsetenv("LD_PRELOAD");  // PoCL starts a linker, which cannot load a library that was built with sanitizers
  const std::vector<std::string> given(words, words + count);
  multiply(given.at(1), given.at(2) == "f32_q4_0", std::stoul(given.at(3)), std::stoul(given.at(4)),
           std::stoul(given.at(5)));
} catch (const std::exception& error) {
  std::cout << "error: " << error.what() << '\n';
  return 1;
}
