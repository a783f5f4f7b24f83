// The library from several threads. This file needs nothing else of the project, so that the build with
// ThreadSanitizer stays small.

#include <functional>
#include <thread>

#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"
#include "tests/helpers/catch.hpp"

namespace gemmsmith::testing {
namespace {

constexpr std::size_t kThreads = 4;
constexpr std::size_t kElements = 64;
constexpr const char* kInPlace = "native m0=4 n0=4 k0=4 unroll=1 static_k=0 wg_x=8 wg_y=8";
constexpr const char* kPacking =
    "reshaped_only_rhs m0=4 n0=4 k0=4 h0=1 interleave_rhs=0 transpose_rhs=0 export_to_image=0 unroll=1 static_k=0 "
    "wg_x=2 wg_y=2";

struct SharedDevice {
  [[nodiscard]] cl::Buffer filled(std::size_t value) const {
    std::vector values(kElements, static_cast<float>(value));
    return {context, CL_MEM_COPY_HOST_PTR, kElements * sizeof(float), values.data()};
  }

  [[nodiscard]] bool is_all(const cl::Buffer& buffer, std::size_t value) const {
    std::vector<float> values(kElements);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, kElements * sizeof(float), values.data());
    return values == std::vector(kElements, static_cast<float>(value));
  }

  cl::Device device = all_devices().at(0);
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
  runtime::Context kernels{context(), device()};
};

/// Catch2's assertions are for one thread only, so each thread says whether its result was right.
void check_in_threads(const std::function<bool(std::size_t thread)>& is_right) {
  std::vector<int> results(kThreads);
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < kThreads; ++i) threads.emplace_back([&, i] { results[i] = is_right(i); });
  threads.clear();
  CHECK(results == std::vector(kThreads, 1));
}

}  // namespace

TEST_CASE("threads share a context and a plan") {
  const SharedDevice shared;
  const Problem problem{.m = 8, .n = 8, .k = 8, .rhs_constant = false};
  const runtime::Plan plan(shared.kernels, shared.queue(), kPacking, problem);
  check_in_threads([&](std::size_t thread) {
    constexpr std::size_t kCalls = 200;
    const cl::Buffer input = shared.filled(thread + 1);
    const cl::Buffer c = shared.filled(0);
    const runtime::Operands call{.a = input(), .b = input(), .c = c(), .beta = 1};
    runtime::Plan(shared.kernels, shared.queue(), kInPlace, problem).enqueue(call);
    for (std::size_t i = 1; i < kCalls; ++i) plan.enqueue(call);
    return shared.is_all(c, (thread + 1) * (thread + 1) * 8 * kCalls);
  });
}

TEST_CASE("threads with queues of their own share a selector and weights") {
  const SharedDevice shared;
  const Problem problem{.m = 8, .n = 8, .k = 8};
  const runtime::Selector selector(shared.device());
  const cl::Buffer b = shared.filled(2);
  const runtime::Weights weights = runtime::Plan(shared.kernels, shared.queue(), kPacking, problem).pack({.b = b()});
  check_in_threads([&](std::size_t thread) {
    const cl::CommandQueue queue(shared.context, shared.device);
    const cl::Buffer a = shared.filled(thread + 1);
    const cl::Buffer c = shared.filled(0);
    shared.kernels.compile(selector.select(problem).config, problem);
    runtime::Plan(shared.kernels, queue(), kPacking, problem).enqueue({.a = a(), .weights = &weights, .c = c()});
    queue.finish();
    return shared.is_all(c, (thread + 1) * 2 * 8);
  });
}

}  // namespace gemmsmith::testing
