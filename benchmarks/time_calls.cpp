// The host's time for a call through C++, C and the drop-in, in microseconds, as lines of CSV. It takes the first
// GPU, or else the first device. The drop-in's model is the one in GEMMSMITH_MODEL.
// Usage: gemmsmith-time-calls DTYPE N K LONGEST [MODEL]

#include <clblast.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>

#include "core/problem.hpp"
#include "gemmsmith/gemmsmith.h"
#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"
#include "support/statistics.hpp"

namespace gemmsmith::runtime {
namespace {

constexpr std::int64_t kRounds = 51, kCalls = 32;

/// `call` gets a number that is new each time. A round has too few calls to fill the driver's queue, so they never wait
/// for the device.
void report(std::string_view name, const cl::CommandQueue& queue, const std::function<void(std::int64_t)>& call) {
  std::vector<double> times;
  for (std::int64_t round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < kCalls; ++i) call(round * kCalls + i);
    times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
                    kCalls);
    queue.finish();
  }
  fmt::print("{},{:.2f}\n", name, median(times));
}

void require(gemmsmith_status status) {
  if (status != GEMMSMITH_OK) throw std::runtime_error(gemmsmith_last_error());
}

void time_c(const char* model, const Problem& longest, const cl::CommandQueue& queue, const Operands& given) {
  gemmsmith_context_options options = GEMMSMITH_CONTEXT_OPTIONS_INIT;
  options.model = model;
  gemmsmith_context* context = nullptr;
  require(gemmsmith_context_create(queue.getInfo<CL_QUEUE_CONTEXT>()(), queue.getInfo<CL_QUEUE_DEVICE>()(), &options,
                                   &context));
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.m = longest.m;
  problem.n = longest.n;
  problem.k = longest.k;
  problem.dtype = static_cast<int>(longest.dtype);
  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  operands.a = given.a;
  operands.c = given.c;

  gemmsmith_layer* layer = nullptr;
  require(gemmsmith_layer_create(context, queue(), &problem, given.b, nullptr, &layer));
  report("C: a layer with a new m", queue, [&](std::int64_t turn) {
    require(gemmsmith_layer_enqueue(layer, 1 + turn % longest.m, &operands, 0, nullptr, nullptr));
  });
  gemmsmith_layer_destroy(layer);

  const auto [a, b, c] = Layout::dense(longest);
  gemmsmith_layout layout{{0, a.ld, 0}, {0, b.ld, 0}, {0, c.ld, 0}};
  problem.layout = &layout;
  operands.b = given.b;
  for (const std::int64_t step : {0, 1}) {
    report(step == 0 ? "C: a repeated call" : "C: a call with a new offset", queue, [&](std::int64_t turn) {
      layout.a.offset = layout.c.offset = step * turn;
      require(gemmsmith_gemm(context, queue(), &problem, &operands, 0, nullptr, nullptr));
    });
  }
  gemmsmith_context_destroy(context);
}

template <typename Element>
void time_drop_in(const Problem& p, cl::CommandQueue queue, const Operands& given, Element one) {
  report("the drop-in: a call with a new offset", queue, [&](std::int64_t turn) {
    const auto status =
        clblast::Gemm(clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, to_size(p.m),
                      to_size(p.n), to_size(p.k), one, given.a, to_size(turn), to_size(p.k), given.b, 0, to_size(p.n),
                      Element{}, given.c, to_size(turn), to_size(p.n), &queue());
    if (status != clblast::StatusCode::kSuccess) throw std::runtime_error("a call of the drop-in failed");
  });
}

void time_all(const Problem& longest, const char* model) {
  std::vector<cl::Device> devices = all_devices();
  std::ranges::stable_partition(devices, [](const cl::Device& each) { return describe(each).type == "gpu"; });
  const cl::Device& device = devices.at(0);
  const cl::Context opencl(device);
  const cl::CommandQueue queue(opencl, device);
  const auto buffer = [&](std::int64_t count) {
    cl::Buffer made(opencl, CL_MEM_READ_WRITE, sizeof(float) * to_size(count + kRounds * kCalls));
    queue.enqueueFillBuffer(made, 0.0F, 0, made.getInfo<CL_MEM_SIZE>());
    return made;
  };
  const std::array buffers{buffer(longest.m * longest.k), buffer(longest.k * longest.n), buffer(longest.m * longest.n)};
  const Operands all{.a = buffers[0](), .b = buffers[1](), .c = buffers[2]()};

  const Context context(opencl(), device());
  const Layer layer(context, queue(), model != nullptr ? Selector(model, device()) : Selector(device()), longest,
                    all.b);
  const Plan plan(context, queue(), layer.config(longest.m), longest);
  const Weights weights = plan.pack(all);
  report("C++: a fixed plan", queue,
         [&](std::int64_t /*turn*/) { plan.enqueue({.a = all.a, .weights = &weights, .c = all.c}); });
  report("C++: a layer with a new m", queue,
         [&](std::int64_t turn) { layer.enqueue(1 + turn % longest.m, {.a = all.a, .c = all.c}); });
  time_c(model, longest, queue, all);
  if (longest.dtype == DataType::f32) time_drop_in(longest, queue, all, 1.0F);
  if (longest.dtype == DataType::f16) time_drop_in(longest, queue, all, cl_half{0x3c00});
}

}  // namespace
}  // namespace gemmsmith::runtime

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 4) throw std::runtime_error("Usage: gemmsmith-time-calls DTYPE N K LONGEST [MODEL]");
  gemmsmith::runtime::time_all(
      {std::stoll(words[3]), std::stoll(words[1]), std::stoll(words[2]), 1, gemmsmith::parse_data_type(words[0])},
      words.size() > 4 ? words[4].c_str() : nullptr);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
