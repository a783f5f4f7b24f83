// The worst error of configurations in f32 beside cuBLAS's, on the first NVIDIA GPU. An element's error is its distance
// from the product in double precision, over the sum of its terms' magnitudes.
// Usage: gemmsmith-measure-error M N K CONFIG...

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>

#include "kernels/catalog.hpp"
#include "support/random.hpp"
#include "worker/backend.hpp"

namespace gemmsmith {
namespace {

using Floats = std::vector<float>;

/// The first rows of C, which are enough for a stable figure.
class Reference {
 public:
  Reference(const Problem& problem, const Floats& a, const Floats& b) {
    const auto n = to_size(problem.n);
    const auto k = to_size(problem.k);
    const std::size_t rows = std::min<std::size_t>(to_size(problem.m), 64);
    sums_.resize(rows * n);
    magnitudes_.resize(rows * n);
    for (std::size_t at = 0; at < rows * k; ++at) {
      for (std::size_t column = 0; column < n; ++column) {
        const double term = double{a[at]} * b[at % k * n + column];
        sums_[at / k * n + column] += term;
        magnitudes_[at / k * n + column] += std::abs(term);
      }
    }
  }

  [[nodiscard]] double worst_error(const Floats& c) const {
    double worst = 0;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const double error = std::abs(c[i] - sums_[i]) / magnitudes_[i];
      if (std::isnan(error)) return error;
      worst = std::max(worst, error);
    }
    return worst;
  }

 private:
  std::vector<double> sums_, magnitudes_;
};

void compare(const Problem& problem, const std::vector<std::string>& configs) {
  std::vector<cl::Device> gpus = all_devices();
  std::erase_if(gpus, [](const cl::Device& each) { return describe(each).nvidia_sm == 0; });
  if (gpus.empty()) throw std::runtime_error("there is no NVIDIA GPU");
  const cl::Device& device = gpus.front();
  const cl::Context opencl(device);
  const cl::CommandQueue queue(opencl, device);
  const runtime::Context context(opencl(), device());
  const Catalog catalog;
  const Config stock = catalog.config_of("cublas_stock");
  const Kernel peer(catalog.at(stock.family), stock, describe(device), problem.dtype);

  Random random(1);
  std::normal_distribution<float> normal;
  const std::map<std::string, std::function<float()>> kinds{
      {"signed", [&] { return normal(random); }},
      {"positive", [&] { return std::uniform_real_distribution<float>()(random); }},
      {"wide", [&] {
         const float scale = std::exp2(8 * normal(random));
         return scale * normal(random);
       }}};
  for (const auto& [kind, draw] : kinds) {
    Floats a(to_size(problem.m * problem.k));
    Floats b(to_size(problem.k * problem.n));
    Floats c(to_size(problem.m * problem.n));
    std::ranges::generate(a, draw);
    std::ranges::generate(b, draw);
    const Reference reference(problem, a, b);
    const auto error_of = [&](const std::unique_ptr<PreparedGemm>& gemm) {
      const auto upload = [&](Floats& values) { return cl::Buffer(queue, values.begin(), values.end(), false); };
      std::ranges::fill(c, NAN);
      const std::array buffers{upload(a), upload(b), upload(c)};
      gemm->run({.a = buffers[0](), .b = buffers[1](), .c = buffers[2]()});
      cl::copy(queue, buffers[2], c.begin(), c.end());
      return reference.worst_error(c);
    };
    const double theirs = error_of(backend_named("cublas").prepare(peer, problem, queue));
    for (const std::string& config : configs) {
      const double ours = error_of(prepare_with_runtime(context, queue, config, problem));
      fmt::print("{}x{}x{}, {}: {:.2e}, which is {:.2f} times cuBLAS's, for {}\n", problem.m, problem.n, problem.k,
                 kind, ours, ours / theirs, config);
    }
  }
}

}  // namespace
}  // namespace gemmsmith

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 4) throw std::runtime_error("Usage: gemmsmith-measure-error M N K CONFIG...");
  gemmsmith::compare({std::stoll(words[0]), std::stoll(words[1]), std::stoll(words[2])},
                     {words.begin() + 3, words.end()});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
