// What the library does with the caller's buffers: it copies weights, and takes no chances on scratch memory.

#include <sys/mman.h>

#include <fstream>

#include "gemmsmith/gemmsmith.h"
#include "runtime/plan_cache.hpp"
#include "tests/helpers/application.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

/// Its one choice is `config`.
runtime::Selector selector_of(const Application& app, const std::string& config) {
  Scratch scratch;
  const std::string table = fmt::format("m,n,k,config,time_us\n1,256,256,{},9\n", builtin().config_of(config).text);
  output_of({"import", scratch.add("t.csv", table), "--db", scratch / "t.db", "--device", app.device.description.name});
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "model.json"});
  return {scratch / "model.json", app.device.programs->device()()};
}

constexpr const char* kReadsPlainB = "native m0=4 n0=4 k0=4 wg_x=8 wg_y=8";

std::size_t mapped_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * 4096;
}

}  // namespace

TEST_CASE("a layer and a plan's weights have their own copy of B, unless they are asked to read it in place") {
  Application app;
  const WeightStorage storage = GENERATE(WeightStorage::copied, WeightStorage::in_place);
  // B is 64 by 8, inside a wider matrix.
  const Layout layout = GENERATE(Layout{{0, 64}, {0, 8}, {0, 8}}, Layout{{0, 64}, {1003, 100}, {0, 8}});
  const Problem problem{1, 8, 64};
  cl_mem staging = app.filled(8000, 1);
  const runtime::Layer layer(app.context, app.device.queue(), selector_of(app, kReadsPlainB), problem, staging,
                             {.layout = layout, .storage = storage});
  const runtime::Plan plan(app.context, app.device.queue(), layer.config(1), problem, layout, storage);
  const runtime::Weights weights = plan.pack({.b = staging});
  app.device.queue.enqueueFillBuffer(cl::Buffer(staging, true), 2.0F, 0, 8000 * sizeof(float));

  const std::vector expected(8, storage == WeightStorage::copied ? 64.0F : 128.0F);
  CHECK(layer.reads_b_in_place() == (storage == WeightStorage::in_place));
  cl_mem c = app.filled(8, 0);
  layer.enqueue(1, {.a = app.filled(64, 1), .c = c});
  CHECK(app.values_in(c) == expected);
  c = app.filled(8, 0);
  plan.enqueue({.a = app.filled(64, 1), .weights = &weights, .c = c});
  CHECK(app.values_in(c) == expected);
}

TEST_CASE("the copy of B leaves out its offset and its wide gaps") {
  const Device device = desktop_gpu();
  const Kernel kernel(builtin().at("native"), builtin().config_of(kReadsPlainB), device, DataType::f32);
  const auto copy_of = [&](const MatrixLayout& b) {
    return make_plan(kernel, {1, 100, 10, 2}, Layout{{0, 10, 10}, b, {0, 100, 100}}, WeightStorage::copied).copied_rhs;
  };
  CHECK(copy_of({1 << 30, 100, 1000}) == MatrixLayout{0, 100, 1000});
  CHECK(copy_of({0, 104, 0}) == MatrixLayout{0, 104, 0});
  CHECK(copy_of({0, 4096, 1 << 20}) == MatrixLayout{0, 128, 1280});
}

TEST_CASE("a copy of B has aligned rows, and weights in place stay where they are") {
  const Device device = desktop_gpu();
  const Kernel kernel(builtin().at("native"), builtin().config_of(kReadsPlainB), device, DataType::f16);
  const auto ld_of = [&](std::int64_t n, WeightStorage storage, bool trans_b = false) {
    return make_plan(kernel, {1, n, 10, 1, DataType::f16, false, trans_b}, {}, storage).scope.at("ldb");
  };
  CHECK(ld_of(7, WeightStorage::copied) == 7);
  CHECK(ld_of(9, WeightStorage::copied) == 16);
  CHECK(ld_of(504, WeightStorage::copied) == 504);
  CHECK(ld_of(520, WeightStorage::copied) == 576);
  CHECK(ld_of(520, WeightStorage::in_place) == 520);
  CHECK(ld_of(520, WeightStorage::in_place, true) == 576);
}

TEST_CASE("the host memory behind a layer's weights may be unmapped once the layer is made") {
  Application app;
  constexpr std::size_t kBytes = sizeof(float) * 256 * 256;
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::fill_n(static_cast<float*>(memory), 256 * 256, 1.0F);
  const runtime::Layer layer(app.context, app.device.queue(), selector_of(app, kReadsPlainB), {1, 256, 256},
                             cl::Buffer(app.device.context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, kBytes, memory)());
  munmap(memory, kBytes);
  cl_mem c = app.filled(256, 0);
  layer.enqueue(1, {.a = app.filled(256, 1), .c = c});
  CHECK(app.values_in(c) == std::vector(256, 256.0F));
}

TEST_CASE("in C, the layer's options of a program from release 0.2 are taken, and its weights are copied") {
  Application app;
  gemmsmith_context* context = nullptr;
  REQUIRE(gemmsmith_context_create(app.device.context(), app.device.programs->device()(), nullptr, &context) ==
          GEMMSMITH_OK);
  gemmsmith_layer_options options = GEMMSMITH_LAYER_OPTIONS_INIT;
  options.struct_size = 2 * sizeof(size_t) + 2 * sizeof(int);
  options.weights_in_place = 1;  // whatever follows the shorter struct
  const gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  gemmsmith_layer* layer = nullptr;
  CHECK(gemmsmith_layer_create(context, app.device.queue(), &problem, app.filled(1, 1), &options, &layer) ==
        GEMMSMITH_OK);
  CHECK(gemmsmith_layer_reads_weights_in_place(layer) == 0);
  gemmsmith_layer_destroy(layer);
  gemmsmith_context_destroy(context);
}

TEST_CASE("scratch memory that is badly aligned is not used, and one that overlaps an operand is refused") {
  Application app;
  const runtime::Layer layer(app.context, app.device.queue(),
                             selector_of(app, "reshaped_only_rhs m0=6 n0=16 unroll=4 wg_x=4 wg_y=4"),
                             {.m = 64, .n = 64, .k = 64, .rhs_constant = false}, nullptr, {.allocates_scratch = false});
  Bytes memory(layer.scratch_bytes() + 8192);
  std::byte* const page = &memory[4096 - reinterpret_cast<std::uintptr_t>(memory.data()) % 4096];
  const auto on_host = [&](std::size_t offset) {
    return app.buffers.emplace_back(app.device.context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, layer.scratch_bytes(),
                                    page + offset)();
  };
  const runtime::Operands operands{.a = app.filled(4096, 1), .b = app.filled(4096, 2), .c = app.filled(4096, 0)};
  layer.use_scratch(on_host(16));
  layer.enqueue(64, operands);
  CHECK(app.values_in(operands.c) == std::vector(4096, 128.0F));
  CHECK_THAT(app.context.warning(), mentions("is not aligned"));

  check_error(Kind::invalid_input, "the buffer a uses host memory that does not start on a multiple of 4",
              [&] { layer.enqueue(1, {.a = on_host(2), .b = operands.b, .c = operands.c}); });
  check_error(Kind::invalid_input, "c overlaps a",
              [&] { layer.enqueue(1, {.a = on_host(0), .b = operands.b, .c = on_host(128)}); });
  layer.use_scratch(operands.a);
  check_error(Kind::invalid_input, "the scratch buffer overlaps a", [&] { layer.enqueue(1, operands); });
  layer.use_scratch(operands.c);
  check_error(Kind::invalid_input, "the scratch buffer overlaps c", [&] { layer.enqueue(1, operands); });
  app.buffers.clear();
}

TEST_CASE("a refused single call builds nothing and keeps no memory") {
  Application app({.cache_folder = {}});
  runtime::PlanCache plans(app.context, selector_of(app, "reshaped_only_rhs m0=6 n0=16 unroll=4 wg_x=4 wg_y=4"));
  const runtime::Operands operands{.a = app.filled(4096, 1), .b = app.filled(4096, 1), .c = app.filled(4096, 0)};
  const auto call = [&](std::int64_t size) {
    const Problem problem{.m = 64, .n = size, .k = size, .rhs_constant = false};
    const runtime::PlanCache::Call one{Layout::dense(problem), operands};
    plans.enqueue(app.device.queue(), problem, {&one, 1}, {}, nullptr);
    return app.values_in(operands.c);
  };
  const auto refuse = [&] { check_error(Kind::invalid_input, "the buffer b has 16384 bytes", [&] { call(16000); }); };
  refuse();
  CHECK(app.context.builds() == 0);
  CHECK(call(64) == std::vector(4096, 64.0F));
  const std::size_t before = mapped_bytes();
  refuse();
  CHECK(call(64) == std::vector(4096, 64.0F));
  CHECK(mapped_bytes() < before + (256 << 20));  // its B would take a gigabyte
}

}  // namespace gemmsmith::testing
