// Times CLBlast's SGEMM as a program that knows nothing else would, for runs with and without libgemmsmith_clblast.so.
// Standard input is what `gemmsmith shapes` prints. Each line of output is a shape and its microseconds: on the host's
// clock, the median of five series of calls with the same buffers.

#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <clblast.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <iostream>

namespace {

struct Gemm {
  std::size_t m = 0, n = 0, k = 0, batches = 0;
  int trans_a = 0, trans_b = 0;
};

cl::Buffer random_matrices(cl::CommandQueue& queue, std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i * 7919 % 2001) / 1000 - 1;
  return {queue, values.begin(), values.end(), false};
}

double time_us(cl::CommandQueue& queue, const Gemm& gemm) {
  const std::size_t m = gemm.m;
  const std::size_t n = gemm.n;
  const std::size_t k = gemm.k;
  const cl::Buffer a = random_matrices(queue, m * k * gemm.batches);
  const cl::Buffer b = random_matrices(queue, k * n * gemm.batches);
  const cl::Buffer c = random_matrices(queue, m * n * gemm.batches);
  const auto transpose = [](int flag) { return flag != 0 ? clblast::Transpose::kYes : clblast::Transpose::kNo; };
  const std::size_t lda = gemm.trans_a != 0 ? m : k;
  const std::size_t ldb = gemm.trans_b != 0 ? k : n;
  const auto call = [&] {
    if (gemm.batches == 1) {
      return clblast::Gemm(clblast::Layout::kRowMajor, transpose(gemm.trans_a), transpose(gemm.trans_b), m, n, k, 1.0F,
                           a(), 0, lda, b(), 0, ldb, 0.0F, c(), 0, n, &queue());
    }
    return clblast::GemmStridedBatched(clblast::Layout::kRowMajor, transpose(gemm.trans_a), transpose(gemm.trans_b), m,
                                       n, k, 1.0F, a(), 0, lda, m * k, b(), 0, ldb, k * n, 0.0F, c(), 0, n, m * n,
                                       gemm.batches, &queue());
  };
  const auto series_us = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) {
      if (call() != clblast::StatusCode::kSuccess) throw std::runtime_error("a call failed");
    }
    queue.finish();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  series_us(1);  // compiles
  const int calls = static_cast<int>(10'000 / series_us(1)) + 1;
  std::array<double, 5> samples{};
  for (double& sample : samples) sample = series_us(calls);
  std::ranges::sort(samples);
  return samples[2];
}

}  // namespace

int main() try {
  cl::CommandQueue queue = cl::CommandQueue::getDefault();
  for (std::string line; std::getline(std::cin, line);) {
    Gemm gemm;
    if (std::sscanf(line.c_str(), "%zu,%zu,%zu,%zu,%*u,f32,%d,%d", &gemm.m, &gemm.n, &gemm.k, &gemm.batches,
                    &gemm.trans_a, &gemm.trans_b) == 6) {
      std::printf("%zux%zux%zux%zu,%.2f\n", gemm.m, gemm.n, gemm.k, gemm.batches, time_us(queue, gemm));
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
