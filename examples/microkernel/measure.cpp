// A measuring program for --measure-command. It answers each request on its input with a line on its output.
//   c++ -std=c++20 -O3 -march=native -fopenmp-simd measure.cpp -o measure

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "microkernel.hpp"

namespace {

using nlohmann::json;

/// Small whole numbers, so that every order of summing gives the same result. A buffer only grows.
const float* input(std::vector<float>& values, std::size_t count) {
  while (values.size() < count) values.push_back(static_cast<float>(values.size() * 2654435761U % 4093 % 7) - 3);
  return values.data();
}

/// Looks at the first and the last row and column, where mistakes are most likely.
bool is_right(const engine::Gemm& gemm) {
  for (std::size_t i = 0; i < gemm.m; ++i) {
    const std::size_t step = i == 0 || i + 1 == gemm.m ? 1 : std::max<std::size_t>(gemm.n - 1, 1);
    for (std::size_t j = 0; j < gemm.n; j += step) {
      float sum = 0;
      for (std::size_t p = 0; p < gemm.k; ++p) sum += gemm.a[i * gemm.k + p] * gemm.b[p * gemm.n + j];
      if (gemm.c[i * gemm.n + j] != sum) return false;
    }
  }
  return true;
}

json answer(const json& request) {
  const json& parameters = request.at("parameters");
  const engine::Kernel kernel = engine::kernel_for(parameters.at("mr"), parameters.at("nr"));
  const bool rows_first = parameters.at("rows_first") == 1;
  if (kernel == nullptr) return {{"status", "unsupported"}, {"detail", "the engine has no such tile"}};

  static std::vector<float> a;
  static std::vector<float> b;
  const std::size_t m = request.at("m");
  const std::size_t n = request.at("n");
  const std::size_t k = request.at("k");
  std::vector<float> c(m * n, 0.5F);
  const engine::Gemm gemm{input(a, m * k), input(b, k * n), c.data(), m, n, k};
  kernel(gemm, rows_first);
  if (!is_right(gemm)) return {{"status", "wrong_result"}};

  std::vector<double> times_us;
  while (times_us.size() < 5) {
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double, std::micro> elapsed{};
    int calls = 0;
    for (; elapsed.count() < 100; ++calls) {  // a single short call is too noisy
      kernel(gemm, rows_first);
      elapsed = std::chrono::steady_clock::now() - start;
    }
    times_us.push_back(elapsed.count() / calls);
  }
  return {{"times_us", times_us}};
}

}  // namespace

int main() try {
  for (std::string line; std::getline(std::cin, line);) std::cout << answer(json::parse(line)) << std::endl;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
