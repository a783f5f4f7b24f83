// The host's time for a call of a Layer whose m changes each time, beside that for a fixed Plan.
// Usage: gemmsmith-time-layer MODEL N K LONGEST

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>

#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"
#include "support/random.hpp"
#include "support/statistics.hpp"

namespace gemmsmith::runtime {
namespace {

/// The calls are too few to fill the driver's queue, so they never wait for the device.
template <typename Call>
double host_us(const cl::CommandQueue& queue, const std::vector<std::int64_t>& lengths, Call call) {
  const auto start = std::chrono::steady_clock::now();
  std::ranges::for_each(lengths, call);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  queue.finish();
  return time.count() / static_cast<double>(lengths.size());
}

void compare(const std::string& model, const Problem& longest) {
  const cl::Device device = all_devices().at(0);
  const cl::Context opencl(device);
  const cl::CommandQueue queue(opencl, device);
  const auto buffer = [&](std::int64_t count) {
    cl::Buffer made(opencl, CL_MEM_READ_WRITE, sizeof(float) * static_cast<std::size_t>(count));
    queue.enqueueFillBuffer(made, 1.0F, 0, made.getInfo<CL_MEM_SIZE>());
    return made;
  };
  const cl::Buffer a = buffer(longest.m * longest.k);
  const cl::Buffer b = buffer(longest.k * longest.n);
  const cl::Buffer c = buffer(longest.m * longest.n);
  const Context context(opencl(), device());
  const Layer layer(context, queue(), Selector(model, device()), longest, b());

  constexpr std::size_t kCalls = 64;
  std::vector<std::int64_t> lengths(static_cast<std::size_t>(longest.m));
  std::iota(lengths.begin(), lengths.end(), 1);
  Random random(1);
  std::vector<double> layer_us;
  std::vector<double> plan_us;
  for (int round = 0; round < 51; ++round) {
    std::ranges::shuffle(lengths, random);
    const std::vector some(lengths.begin(), lengths.begin() + std::min<std::ptrdiff_t>(kCalls, longest.m));
    layer_us.push_back(host_us(queue, some, [&](std::int64_t m) { layer.enqueue(m, {.a = a(), .c = c()}); }));

    // One plan for all calls, which is the best case for it.
    const Plan plan(context, queue(), layer.config(some.front()), {some.front(), longest.n, longest.k});
    const Weights weights = plan.pack({.b = b()});
    const auto fixed = [&](std::int64_t /*m*/) { plan.enqueue({.a = a(), .weights = &weights, .c = c()}); };
    host_us(queue, {1}, fixed);
    plan_us.push_back(host_us(queue, some, fixed));
  }
  fmt::print("{}: a layer with a new m takes {:.2f} us, and a fixed plan {:.2f} us\n", describe(device).name,
             median(layer_us), median(plan_us));
}

}  // namespace
}  // namespace gemmsmith::runtime

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 4) throw std::runtime_error("Usage: gemmsmith-time-layer MODEL N K LONGEST");
  gemmsmith::runtime::compare(words[0], {std::stoll(words[3]), std::stoll(words[1]), std::stoll(words[2])});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
