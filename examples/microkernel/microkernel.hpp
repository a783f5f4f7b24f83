// The back end of a small engine: C = A * B on one core, in tiles of MR by NR that stay in registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace engine {

struct Gemm {
  const float* a;
  const float* b;
  float* c;
  std::size_t m, n, k;
};

/// A last tile moves back to overlap its neighbour, so the matrix must be at least as large as a tile.
template <std::size_t MR, std::size_t NR>
void multiply_tile(const Gemm& gemm, std::size_t row, std::size_t column) {
  row = std::min(row, gemm.m - MR);
  column = std::min(column, gemm.n - NR);
  std::array<std::array<float, NR>, MR> sums{};
  for (std::size_t p = 0; p < gemm.k; ++p) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < MR; ++i) {
#pragma omp simd
      for (std::size_t j = 0; j < NR; ++j)
        sums[i][j] += gemm.a[(row + i) * gemm.k + p] * gemm.b[p * gemm.n + column + j];
    }
  }
  for (std::size_t i = 0; i < MR; ++i) std::copy(sums[i].begin(), sums[i].end(), gemm.c + (row + i) * gemm.n + column);
}

/// With `rows_first`, a strip of A stays in the cache while B passes by. Otherwise a strip of B does.
template <std::size_t MR, std::size_t NR>
void multiply(const Gemm& gemm, bool rows_first) {
  for (std::size_t outer = 0; outer < (rows_first ? gemm.m : gemm.n); outer += rows_first ? MR : NR) {
    for (std::size_t inner = 0; inner < (rows_first ? gemm.n : gemm.m); inner += rows_first ? NR : MR) {
      multiply_tile<MR, NR>(gemm, rows_first ? outer : inner, rows_first ? inner : outer);
    }
  }
}

using Kernel = void (*)(const Gemm&, bool);

/// Both are null for a tile that the engine lacks.
template <std::size_t MR>
Kernel kernel_with_rows(int nr) {
  switch (nr) {
    case 1: return multiply<MR, 1>;
    case 8: return multiply<MR, 8>;
    case 16: return multiply<MR, 16>;
    case 32: return multiply<MR, 32>;
    case 64: return multiply<MR, 64>;
    default: return nullptr;
  }
}

inline Kernel kernel_for(int mr, int nr) {
  switch (mr) {
    case 1: return kernel_with_rows<1>(nr);
    case 2: return kernel_with_rows<2>(nr);
    case 4: return kernel_with_rows<4>(nr);
    case 6: return kernel_with_rows<6>(nr);
    case 8: return kernel_with_rows<8>(nr);
    default: return nullptr;
  }
}

}  // namespace engine
