// The C API, through the shared library.

#include <thread>

#include "gemmsmith/gemmsmith.h"
#include "tests/helpers/application.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

struct CApplication : Application {
  CApplication() {
    gemmsmith_context* made = nullptr;
    REQUIRE(gemmsmith_context_create(device.context(), device.programs->device()(), nullptr, &made) == GEMMSMITH_OK);
    handle.reset(made);
  }

  cl_mem buffer_with(const std::vector<float>& values) { return buffer_of(encode(values, kFloat32)); }

  gemmsmith_status gemm(const gemmsmith_problem& problem, const gemmsmith_operands& operands) {
    return gemmsmith_gemm(handle.get(), device.queue(), &problem, &operands, 0, nullptr, nullptr);
  }

  std::unique_ptr<gemmsmith_context, decltype(&gemmsmith_context_destroy)> handle{nullptr, gemmsmith_context_destroy};
};

void check_failure(gemmsmith_status found, gemmsmith_status expected, const std::string& text) {
  CHECK(found == expected);
  CHECK_THAT(gemmsmith_last_error(), mentions(text));
}

}  // namespace

TEST_CASE("in C, the same memory is multiplied in either order") {
  CApplication app;
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.m = 2;
  problem.n = 3;
  problem.k = 2;
  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  operands.a = app.buffer_with({1, 2, 3, 4});
  operands.b = app.buffer_with({1, 10, 100, 2, 20, 200});
  operands.c = app.filled(6, 0);
  REQUIRE(app.gemm(problem, operands) == GEMMSMITH_OK);
  CHECK(app.values_in(operands.c) == std::vector<float>{5, 50, 500, 11, 110, 1100});
  problem.order = GEMMSMITH_COLUMN_MAJOR;
  REQUIRE(app.gemm(problem, operands) == GEMMSMITH_OK);
  CHECK(app.values_in(operands.c) == std::vector<float>{31, 42, 106, 208, 620, 840});

  // There A has the weights, n is the length, and each row has a bias.
  const gemmsmith_layout layout{{0, 2, 0}, {0, 2, 0}, {1, 3, 0}};
  problem.layout = &layout;
  problem.has_bias = 1;
  gemmsmith_layer* layer = nullptr;
  REQUIRE(gemmsmith_layer_create(app.handle.get(), app.device.queue(), &problem, std::exchange(operands.a, nullptr),
                                 nullptr, &layer) == GEMMSMITH_OK);
  app.handle.reset();
  operands.bias = app.buffer_with({1000, 2000});
  operands.c = app.filled(7, -1);
  CHECK(gemmsmith_layer_enqueue(layer, 2, &operands, 0, nullptr, nullptr) == GEMMSMITH_OK);
  CHECK(app.values_in(operands.c) == std::vector<float>{-1, 1031, 2042, -1, 1106, 2208, -1});
  CHECK(gemmsmith_layer_packings(layer) == 1);
  check_failure(gemmsmith_layer_enqueue(layer, 4, &operands, 0, nullptr, nullptr), GEMMSMITH_INVALID_INPUT, "1 to 3");
  operands.b = app.filled(1, 0);
  check_failure(gemmsmith_layer_enqueue(layer, 1, &operands, 0, nullptr, nullptr), GEMMSMITH_INVALID_INPUT,
                "exchange a with b");
  gemmsmith_layer_destroy(layer);
}

TEST_CASE("in C, a program that was built before the gate and the offsets passes shorter structs") {
  CApplication app;
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  operands.a = app.filled(1, 2);
  operands.b = app.filled(1, 3);
  operands.c = app.filled(2, 0);
  operands.gate = app.filled(1, 5);
  problem.has_gate = 1;
  operands.c_offset = 1;
  REQUIRE(app.gemm(problem, operands) == GEMMSMITH_OK);
  problem.struct_size = offsetof(gemmsmith_problem, has_gate);
  operands.struct_size = offsetof(gemmsmith_operands, gate);
  REQUIRE(app.gemm(problem, operands) == GEMMSMITH_OK);
  CHECK(app.values_in(operands.c) == std::vector<float>{6, 30});
}

TEST_CASE("in C, calls that differ only in their offsets each use their own, and bad ones are refused") {
  CApplication app;
  gemmsmith_layout layout{{0, 2, 0}, {0, 1, 0}, {0, 1, 0}};
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.m = problem.n = 1;
  problem.k = 2;
  problem.layout = &layout;
  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  operands.a = app.buffer_with({1, 2, 3, 4});
  operands.b = app.buffer_with({1, 10, 100});
  operands.c = app.filled(5, 0);
  const auto at = [&](std::int64_t a, std::int64_t b, std::int64_t c) {
    layout.a.offset = a;
    layout.b.offset = b;
    layout.c.offset = c;
    return app.gemm(problem, operands);
  };
  REQUIRE(at(1, 0, 3) == GEMMSMITH_OK);
  REQUIRE(at(0, 0, 0) == GEMMSMITH_OK);
  check_failure(at(3, 0, 2), GEMMSMITH_INVALID_INPUT, "the buffer a has 16 bytes");
  check_failure(at(-1, -1, -1), GEMMSMITH_INVALID_INPUT, "before the start of its buffer");
  CHECK(at(0, INT64_MAX, 2) == GEMMSMITH_INVALID_INPUT);
  REQUIRE(at(2, 1, 1) == GEMMSMITH_OK);
  operands.alpha = 0;
  operands.beta = 2;
  REQUIRE(at(0, 0, 3) == GEMMSMITH_OK);
  CHECK(app.values_in(operands.c) == std::vector<float>{21, 430, 0, 64, 0});
}

TEST_CASE("in C, calls on an out-of-order queue follow their events and each other") {
  CApplication app;
  const cl::CommandQueue queue(app.device.context, app.device.programs->device(),
                               CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.m = problem.n = problem.k = 64;
  problem.dtype = GEMMSMITH_QSYMM8;  // whose generic choice packs B in a launch of its own
  gemmsmith_operands first = GEMMSMITH_OPERANDS_INIT;
  first.a = app.buffer_of(Bytes(4096, std::byte{1}));
  first.b = app.buffer_of(Bytes(4096, std::byte{2}));
  first.c = app.filled(4096, 0);
  gemmsmith_operands second = first;
  second.b = app.buffer_of(Bytes(4096, std::byte{3}));
  second.c = app.filled(4096, 0);
  app.device.queue.finish();

  cl::UserEvent gate(app.device.context);
  cl::Event done;
  REQUIRE(gemmsmith_gemm(app.handle.get(), queue(), &problem, &first, 1, &gate(), nullptr) == GEMMSMITH_OK);
  REQUIRE(gemmsmith_gemm(app.handle.get(), queue(), &problem, &second, 0, nullptr, &done()) == GEMMSMITH_OK);
  queue.flush();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
  gate.setStatus(CL_COMPLETE);
  done.wait();
  for (const auto& [c, sum] : {std::pair(first.c, 128), {second.c, 192}}) {
    std::vector<std::int32_t> sums(4096);
    cl::copy(app.device.queue, cl::Buffer(c, true), sums.begin(), sums.end());
    CHECK(sums == std::vector(4096, sum));
  }
}

TEST_CASE("in C, a fault is a status and a text of the calling thread") {
  CApplication app;
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  gemmsmith_operands operands = GEMMSMITH_OPERANDS_INIT;
  check_failure(app.gemm({}, operands), GEMMSMITH_INVALID_INPUT, "problem did not start from");
  check_failure(app.gemm(problem, {}), GEMMSMITH_INVALID_INPUT, "operands did not start from");
  check_failure(gemmsmith_gemm(nullptr, app.device.queue(), &problem, &operands, 0, nullptr, nullptr),
                GEMMSMITH_INVALID_INPUT, "context is NULL");
  check_failure(gemmsmith_gemm(app.handle.get(), app.device.queue(), &problem, &operands, 1, nullptr, nullptr),
                GEMMSMITH_INVALID_INPUT, "wait_for is NULL");
  check_failure(gemmsmith_layer_enqueue(nullptr, 1, &operands, 0, nullptr, nullptr), GEMMSMITH_INVALID_INPUT,
                "layer is NULL");
  check_failure(app.gemm(problem, operands), GEMMSMITH_INVALID_INPUT, "the buffer b is missing");
  operands.a = operands.b = app.filled(1, 1);
  operands.c = app.filled(1, 1);
  operands.a_zero = 1;
  check_failure(app.gemm(problem, operands), GEMMSMITH_UNSUPPORTED, "f32 has no requantization");
  problem.dtype = 99;
  check_failure(app.gemm(problem, operands), GEMMSMITH_INVALID_INPUT, "99 is no value of DataType");

  gemmsmith_context_options options = GEMMSMITH_CONTEXT_OPTIONS_INIT;
  options.model = "no such model";
  gemmsmith_context* context = app.handle.get();
  check_failure(gemmsmith_context_create(app.device.context(), app.device.programs->device()(), &options, &context),
                GEMMSMITH_INVALID_INPUT, "no such model");
  CHECK(context == nullptr);
  std::string elsewhere = "unset";
  std::thread([&] { elsewhere = gemmsmith_last_error(); }).join();
  CHECK(elsewhere.empty());
}

TEST_CASE("the shared libraries export their own functions and nothing else") {
  const auto [file, prefixes] = GENERATE(table<std::string, std::vector<std::string>>({
      {"libgemmsmith.so", {"gemmsmith_", "GEMMSMITH_1"}},
      {"libgemmsmith_clblast.so", {"CLBlastSgemm", "CLBlastHgemm", "CLBlastClearCache", "_ZN7clblast"}},
  }));
  std::istringstream symbols(
      run_program({"nm", "--dynamic", "--defined-only", "--just-symbols", built_program("lib/" + file)}).out);
  std::size_t count = 0;
  for (std::string symbol; std::getline(symbols, symbol); ++count) {
    INFO(symbol);
    CHECK(std::ranges::any_of(prefixes, [&](const std::string& prefix) { return symbol.starts_with(prefix); }));
  }
  CHECK(count >= 14);
}

}  // namespace gemmsmith::testing
