// The library as an application sees it.

#include "gemmsmith/runtime.hpp"

#include <cmath>
#include <thread>

#include "runtime/operand_check.hpp"
#include "runtime/ptx.hpp"
#include "runtime/verify/inputs.hpp"
#include "support/files.hpp"
#include "tests/helpers/allocations.hpp"
#include "tests/helpers/application.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/gemm_case.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
TEST_CASE("a split K gives the same bits every time") {
  Application app;
  const Config& config = builtin().at(GENERATE("tiled", "gemv")).starts.back().config;
  const Problem problem{.m = 1, .n = 60, .k = 2000, .rhs_constant = false};
  REQUIRE(make_plan(Kernel(builtin().at(config.family), config, app.device.description, problem.dtype), problem)
              .launches.size() == 2);
  const runtime::Plan plan = app.plan(config.text, problem);
  const Inputs inputs = Inputs::realistic(problem);
  const runtime::Operands operands{
      .a = app.buffer_of(encode(repeated(inputs.a.values, problem.m * problem.k), info(problem.dtype).a)),
      .b = app.buffer_of(encode(repeated(inputs.b.values, problem.k * problem.n), info(problem.dtype).b)),
      .c = app.filled(60, 0)};
  plan.enqueue(operands);
  const std::vector<float> first = app.values_in(operands.c);
  CHECK(first.back() == Approx(inputs.dot(0, 0, 59).value).margin(1e-3));
  for (int i = 0; i < 20; ++i) {
    plan.enqueue(operands);
    REQUIRE(app.values_in(operands.c) == first);
  }
}

TEST_CASE("one plan serves many weights, and weights serve plans with other rows") {
  Application app;
  const bool packs = GENERATE(true, false);
  const std::string& config = first_start(packs ? "reshaped_only_rhs" : "native");
  const runtime::Plan plan = app.plan(config, {4, 8, 10});
  runtime::Weights twos = plan.pack({.b = app.filled(80, 2)});
  const runtime::Weights threes = plan.pack({.b = app.filled(80, 3)});
  app.buffers.clear();  // the weights keep what they need
  CHECK(twos.is_packed() == packs);
  const auto product = [&](const runtime::Plan& which, std::int64_t m, const runtime::Weights& weights) {
    cl_mem c = app.filled(m * 8, 0);
    which.enqueue({.a = app.filled(m * 10, 1), .weights = &weights, .c = c});
    return app.values_in(c);
  };
  CHECK(product(plan, 4, twos) == std::vector(32, 20.0F));
  CHECK(product(plan, 4, threes) == std::vector(32, 30.0F));
  CHECK(product(app.plan(config, {9, 8, 10}), 9, threes) == std::vector(72, 30.0F));
  plan.repack({.b = app.filled(80, 5)}, twos);
  CHECK(product(plan, 4, twos) == std::vector(32, 50.0F));

  CHECK_FALSE(app.plan(config, {4, 8, 9}).accepts(twos));
  CHECK_FALSE(plan.accepts({}));
  const runtime::Plan other = app.plan(first_start(packs ? "native" : "reshaped_only_rhs"), {4, 8, 10});
  check_error(Kind::invalid_input, "packed for another", [&] { product(other, 4, twos); });
}

TEST_CASE("C may lie in the gaps of its inputs or of its other batches, and may not overlap them") {
  Application app;
  const Problem problem{.m = 4, .n = 8, .k = 8, .b = 2, .rhs_constant = false};
  const auto plan_with = [&](const MatrixLayout& a, const MatrixLayout& c) {
    return runtime::Plan(app.context, app.device.queue(), first_start("native"), problem, Layout{a, {0, 8, 0}, c});
  };
  check_error(Kind::invalid_input, "batches cannot share elements of C", [&] { plan_with({0, 8, 32}, {0, 8, 1}); });

  // One matrix of 4 rows has the columns A0 | A1 | C0 | C1.
  cl_mem whole = app.filled(128, 1);
  cl_mem b = app.filled(128, 2);
  plan_with({0, 32, 8}, {16, 32, 8}).enqueue({.a = whole, .b = b, .c = whole});
  const std::vector<float> values = app.values_in(whole);
  for (std::size_t i = 0; i < values.size(); ++i) REQUIRE(values[i] == (i % 32 < 16 ? 1 : 16));
  check_error(Kind::invalid_input, "c overlaps a", [&] {
    plan_with({0, 32, 8}, {15, 32, 8}).enqueue({.a = whole, .b = b, .c = whole});
  });

  const runtime::Plan dense = plan_with({0, 8, 32}, {0, 8, 32});
  const cl_buffer_region region{128, 256};
  const cl::Buffer part =
      cl::Buffer(whole, true).createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  check_error(Kind::invalid_input, "c overlaps a", [&] { dense.enqueue({.a = whole, .b = b, .c = whole}); });
  check_error(Kind::invalid_input, "c overlaps a", [&] { dense.enqueue({.a = whole, .b = b, .c = part()}); });
  check_error(Kind::invalid_input, "c overlaps b", [&] { dense.enqueue({.a = whole, .b = b, .c = b}); });
}

TEST_CASE("values outside their range are invalid input") {
  Application app;
  const std::string& config = first_start("native");
  for (const int value : {-1, 99}) {
    const Problem unknown{.dtype = static_cast<DataType>(value)};
    check_error(Kind::invalid_input, "no value of DataType", [&] { std::ignore = app.plan(config, unknown); });
    check_error(Kind::invalid_input, "no value of DataType",
                [&] { std::ignore = runtime::Selector(app.device.programs->device()()).select(unknown); });
    check_error(Kind::invalid_input, "no value of Activation",
                [&] { app.context.compile(config, {.activation = static_cast<Activation>(value)}); });
  }
  const runtime::Plan plan = app.plan(config, {.dtype = DataType::qasymm8, .rhs_constant = false});
  for (const auto zero : {&runtime::Operands::a_zero, &runtime::Operands::b_zero, &runtime::Operands::c_zero}) {
    for (const int value : {-1, 256, 1000}) {
      runtime::Operands operands{.a = app.filled(1, 0), .b = app.filled(1, 0), .c = app.filled(1, 0)};
      operands.*zero = value;
      check_error(Kind::invalid_input, "must lie between 0 and 255", [&] { plan.enqueue(operands); });
    }
  }
  check_error(Kind::invalid_input, "multiples of 32", [&] {
    std::ignore = runtime::Plan(app.context, app.device.queue(), first_start("block_quantized"),
                                {.dtype = DataType::f32_q4_0}, Layout{{0, 1, 0}, {0, 40, 0}, {0, 1, 0}});
  });
}

TEST_CASE("the operands of an epilogue are those that the problem announces") {
  Application app;
  const Problem layer{.n = 4, .rhs_constant = false, .bias = true, .activation = Activation::clamp, .residual = true};
  const runtime::Plan plan = app.plan(first_start("native"), layer);
  const runtime::Operands right{.a = app.filled(1, 1),
                                .b = app.filled(4, 2),
                                .c = app.filled(4, 0),
                                .bias = app.filled(4, 3),
                                .residual = app.filled(4, 10),
                                .clamp_high = 4};
  plan.enqueue(right);
  CHECK(app.values_in(right.c) == std::vector(4, 14.0F));
  const auto check_with = [&]<typename Value>(Value runtime::Operands::*member, Value value, const std::string& text) {
    runtime::Operands operands = right;
    operands.*member = value;
    check_error(Kind::invalid_input, text, [&] { plan.enqueue(operands); });
  };
  check_with(&runtime::Operands::bias, cl_mem{}, "the buffer bias is missing");
  check_with(&runtime::Operands::bias, right.a, "the buffer bias has 4 bytes");
  check_with(&runtime::Operands::residual, cl_mem{}, "the buffer residual is missing");
  check_with(&runtime::Operands::clamp_low, 5.0F, "clamp_low must not exceed");
  check_with(&runtime::Operands::clamp_low, NAN, "clamp_low must not exceed");

  const runtime::Plan bare = app.plan(first_start("native"), {.n = 4, .rhs_constant = false});
  check_error(Kind::unsupported, "the plan has no residual",
              [&] { bare.enqueue({.a = right.a, .b = right.b, .c = right.c, .residual = right.residual}); });
  check_error(Kind::unsupported, "the plan has no clamp",
              [&] { bare.enqueue({.a = right.a, .b = right.b, .c = right.c, .clamp_low = 0}); });
  check_error(Kind::unsupported, "only with float_output", [&] {
    std::ignore = app.plan(first_start("native"), {.dtype = DataType::qsymm8, .activation = Activation::relu});
  });
}

TEST_CASE("with an alpha of 0, a NaN in A has no effect, in a user's family too") {
  const std::filesystem::path folder = GEMMSMITH_SOURCE_DIR "/examples/sliced";
  Application app({.family_folders = {folder}});
  const runtime::Plan plan = app.plan(Catalog({folder}).config_of(GENERATE("native", "sliced")).text,
                                      {.m = 8, .n = 8, .k = 8, .dtype = DataType::f16, .rhs_constant = false});
  const auto halves = [&](float value) { return app.buffer_of(encode(std::vector(64, value), kFloat16)); };
  cl_mem c = halves(3);
  plan.enqueue({.a = halves(NAN), .b = halves(1), .c = c, .alpha = 0, .beta = 2});
  CHECK(app.values_in(c) == app.values_in(halves(6)));
}

TEST_CASE("a constant B costs the same when it is transposed, and other untuned transposes get a warning") {
  Application app;
  const Family& family = builtin().at(GENERATE("native", "gemv", "tiled"));
  const Kernel kernel(family, family.starts.front().config, app.device.description, DataType::f32);
  const Problem transposed{.m = 1, .n = 384, .k = 1536, .trans_b = true};
  const LaunchPlan plan = make_plan(kernel, transposed);
  REQUIRE(plan.launches.size() == 2);
  CHECK(plan.launches.front().reusable);
  CHECK(plan.launches.back().program.options == make_plan(kernel, {1, 384, 1536}).launches.back().program.options);

  const Scratch scratch;
  write_file(scratch / "t.csv", "m,n,k,trans_a,device,x\n1,1,1,1," + app.device.description.name + ",1\n");
  output_of({"import", scratch / "t.csv", "--db", scratch / "t.db"});
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "model.json"});
  const runtime::Selector selector(scratch / "model.json", app.device.programs->device()());
  CHECK_THAT(selector.warning(transposed), mentions("no record of a shape with trans_b,"));  // nothing is known of x
  CHECK_THAT(runtime::Selector(app.device.programs->device()()).warning(transposed), !mentions("trans_b"));
  CHECK(selector.warning({.trans_a = true}).empty());
  CHECK_THAT(selector.warning({.trans_b = true, .rhs_constant = false}), mentions("no record of a shape with trans_b"));
  CHECK_THAT(
      gemmsmith({"query", "--shape", "9x9x9", "--trans-a", "--device", "NVIDIA H200", "--dtype", "f16_q4_0"}).err,
      mentions("no record of a shape with trans_a"));
}

TEST_CASE("the families that do not pack share their plain copy of a transposed B") {
  Application app;
  const Problem problem{.m = 1, .n = 4, .k = 4, .trans_b = true};
  const runtime::Weights weights = app.plan(first_start("native"), problem).pack({.b = app.filled(16, 2)});
  cl_mem c = app.filled(4, 0);
  app.plan(first_start("gemv"), problem).enqueue({.a = app.filled(4, 1), .weights = &weights, .c = c});
  CHECK(app.values_in(c) == std::vector(4, 8.0F));
}

TEST_CASE("a plan waits for weights that another queue is still packing") {
  Application app;
  const std::string& config = first_start("reshaped_only_rhs");
  const cl::CommandQueue other(app.device.context, app.device.programs->device());
  const runtime::Plan plan = app.plan(config, {4, 8, 10});
  cl_mem a = app.filled(40, 1);
  cl_mem c = app.filled(32, 0);
  const runtime::Weights warm = plan.pack({.b = app.filled(80, 1)});
  plan.enqueue({.a = a, .weights = &warm, .c = c});
  app.device.queue.finish();

  cl::UserEvent gate(app.device.context);
  const std::vector<cl::Event> held{gate};
  other.enqueueBarrierWithWaitList(&held);
  const runtime::Weights weights =
      runtime::Plan(app.context, other(), config, {4, 8, 10}).pack({.b = app.filled(80, 2)});
  plan.enqueue({.a = a, .weights = &weights, .c = c});
  app.device.queue.flush();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // time for a plan that does not wait to go wrong
  gate.setStatus(CL_COMPLETE);
  CHECK(app.values_in(c) == std::vector(32, 20.0F));
}

TEST_CASE("enqueue allocates nothing, returns before the work can start, and packs a variable B each time") {
  Application app;
  const runtime::Plan plan = app.plan(first_start("reshaped"), {.m = 4, .n = 8, .k = 10, .rhs_constant = false});
  const runtime::Operands operands{.a = app.filled(40, 1), .b = app.filled(80, 2), .c = app.filled(32, 0)};
  plan.enqueue(operands);
  CHECK(app.values_in(operands.c) == std::vector(32, 20.0F));
  app.device.queue.enqueueFillBuffer(cl::Buffer(operands.b, true), 3.0F, 0, 80 * sizeof(float));

  cl::UserEvent gate(app.device.context);
  const std::array wait_for{gate()};
  cl::Event done;
  const std::size_t before = allocations_by_this_thread();
  plan.enqueue(operands, wait_for, &done());
  const std::size_t after = allocations_by_this_thread();
  CHECK(after == before);
  CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
  gate.setStatus(CL_COMPLETE);
  done.wait();
  CHECK(app.values_in(operands.c) == std::vector(32, 30.0F));
  CHECK(allocations_by_this_thread() > after);
}

TEST_CASE("a plan that cannot be made says why") {
  Application app;
  const std::string& native = first_start("native");
  const auto refuses = [&](Kind kind, const std::string& text, const std::string& config, const Problem& problem = {}) {
    check_error(kind, text, [&] { static_cast<void>(app.plan(config, problem)); });
  };
  refuses(Kind::invalid_input, "unknown family", "nativ m0=1");
  refuses(Kind::invalid_input, "has no value for n0", "native m0=1");
  refuses(Kind::invalid_input, "not 'm0=4x'", "native m0=4x");
  refuses(Kind::invalid_input, "not 'm0'", "native m0");
  refuses(Kind::invalid_input, "does not apply", native + " colour=3");
  refuses(Kind::invalid_input, "must lie between", native, {0, 1, 1});
  refuses(Kind::invalid_input, "whose match is none", "");
  refuses(Kind::unsupported, "for clblast to run", first_start("clblast"));
  refuses(Kind::unsupported, "needs nvidia_sm", first_start("mma"), {.dtype = DataType::f16});
  refuses(Kind::unsupported, "n0 % 4 == 0",
          "tiled m0=4 n0=6 k0=16 double_buffer=1 registers=0 fill=0 static_k=0 wg_x=8 wg_y=8");
  refuses(Kind::unsupported, "needs m <= 64", first_start("gemv"), {.m = 65});
  const cl::CommandQueue unordered(app.device.context, app.device.programs->device(),
                                   CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  check_error(Kind::invalid_input, "in order", [&] { const runtime::Plan plan(app.context, unordered(), native, {}); });
  check_error(Kind::opencl, "CL_INVALID_COMMAND_QUEUE",
              [&] { const runtime::Plan plan(app.context, nullptr, native, {}); });
  check_error(Kind::invalid_input, "missing.json",
              [&] { const runtime::Selector selector("missing.json", app.device.programs->device()()); });
}

TEST_CASE("a selector says what its choice rests on") {
  const Application app;
  const std::string& own = app.device.description.name;
  const auto [tuned_on, match] =
      GENERATE_REF(table<std::string, Match>({{own, Match::device}, {"Voodoo", Match::generic}}));
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,x\n1,1,1,1\n"), "--db", scratch / "t.db", "--device", tuned_on});
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--fallback", "native m0=2"});
  const runtime::Selector selector(scratch / "m.json", app.device.programs->device()());
  const auto choice = selector.select({});
  CHECK(choice.match == match);
  CHECK(choice.tuned_on == (match == Match::device ? own : ""));
  CHECK(choice.config.starts_with(match == Match::device ? "x" : "native m0=2 "));
  CHECK(selector.select({.dtype = DataType::f16}).config ==
        runtime::Selector(app.device.programs->device()()).select({.dtype = DataType::f16}).config);
  CHECK_THAT(selector.warning({.dtype = DataType::f16}), mentions("the model has no f16 for this device"));
}

TEST_CASE("operands that are missing, too small or meaningless are refused") {
  Application app;
  const runtime::Plan plan = app.plan(first_start("native"), {2, 3, 4});
  cl_mem a = app.filled(8, 1);
  cl_mem b = app.filled(12, 1);
  cl_mem c = app.filled(6, 7);
  const runtime::Weights weights = plan.pack({.b = b});
  const auto refuses = [&](Kind kind, const std::string& text, const runtime::Operands& operands) {
    check_error(kind, text, [&] { plan.enqueue(operands); });
  };
  refuses(Kind::invalid_input, "takes weights from `pack`", {.a = a, .b = b, .c = c});
  refuses(Kind::invalid_input, "the buffer a is missing", {.weights = &weights, .c = c});
  refuses(Kind::invalid_input, "a has 28 bytes, and needs 8", {.a = app.filled(7, 1), .weights = &weights, .c = c});
  refuses(Kind::invalid_input, "c has 20 bytes, and needs 6", {.a = a, .weights = &weights, .c = app.filled(5, 1)});
  refuses(Kind::unsupported, "the plan has no bias", {.a = a, .weights = &weights, .c = c, .bias = b});
  check_error(Kind::invalid_input, "b has 32 bytes", [&] { static_cast<void>(plan.pack({.b = a})); });
  CHECK(app.values_in(c) == std::vector(6, 7.0F));
}

TEST_CASE("a requantization is a value, except for the type that has one for each column") {
  Application app;
  runtime::Operands operands{.a = app.filled(4, 0), .b = app.filled(4, 0), .c = app.filled(4, 0)};
  const auto refuses = [&](DataType dtype, const std::string& text) {
    const Problem problem{.m = 1, .n = 2, .k = 1, .dtype = dtype};
    const Kernel kernel(builtin().at("native"), parse_config(first_start("native")), app.device.description, dtype);
    CHECK_THROWS_WITH(OperandCheck(make_plan(kernel, problem)).check_the_rest(operands), mentions(text));
  };
  operands.requantization = Requantization{0, 3};
  refuses(DataType::qasymm8, "a positive multiplier");
  operands.requantization = Requantization::from_scale(0.5);
  refuses(DataType::qsymm8_per_channel, "takes channel_requantization");
  refuses(DataType::f32, "has no requantization");
  operands.channel_requantization = app.filled(4, 0);
  refuses(DataType::qasymm8, "one requantization for all columns");
}

TEST_CASE("an application's own family runs from a folder or from memory, with only the operands that it takes") {
  const std::filesystem::path folder = GEMMSMITH_SOURCE_DIR "/examples/family";
  FamilyFiles files = Catalog({folder}).at("strips").files;
  Application app(GENERATE(true, false) ? runtime::Options{.family_folders = {folder}}
                                        : runtime::Options{.families = {files}});
  const runtime::Plan plan = app.plan("strips ROWS=4 group=16", {.m = 4, .n = 4, .k = 4, .rhs_constant = false});
  runtime::Operands operands{.a = app.filled(16, 1), .b = app.filled(16, 2), .c = app.filled(16, 0)};
  plan.enqueue(operands);
  CHECK(app.values_in(operands.c) == std::vector(16, 8.0F));
  operands.beta = 1;
  check_error(Kind::unsupported, "do not take beta", [&] { plan.enqueue(operands); });

  FamilyFiles mistaken = files;
  mistaken.manifest.replace(mistaken.manifest.find(R"("B")"), 3, R"("b")");
  check_error(Kind::build_failed, "parameter 2 of 'strips'", [&] {
    static_cast<void>(Application({.families = {mistaken}}).plan("strips ROWS=4 group=16", {4, 4, 4}));
  });

  files.sources.at("strips.cl") += "\nnonsense";
  check_error(Kind::build_failed, "nonsense", [&] {
    Application({.families = {files}}).context.compile("strips ROWS=4 group=16", {4, 4, 4});
  });
}

TEST_CASE("PTX gets its target, its hidden lines and its limit on registers") {
  const std::string ptx =
      ".target sm_90, texmode_independent\n.entry f()\n.reqntid 128, 1, 1\n{\n\t//sm_90a wgmma;\n\t// note\n}\n";
  CHECK(
      edit_ptx(ptx, {"", "", "sm_90a", 96}) ==
      ".target sm_90a, texmode_independent\n.entry f()\n.reqntid 128, 1, 1\n.maxnreg 96\n{\n\twgmma;\n\t// note\n}\n");
  CHECK(edit_ptx(ptx, {}) == ptx);
  CHECK(edit_ptx(".target sm_90\n.func g()\n{\n}\n.entry f()\n{\n{\n}\n}\n", {"", "", "", 128}) ==
        ".target sm_90\n.func g()\n{\n}\n.entry f()\n.maxnreg 128\n{\n{\n}\n}\n");
  CHECK_THROWS_WITH(edit_ptx("ELF", {"", "", "sm_90a"}), mentions("not PTX"));
}

TEST_CASE("PTX that is laid out otherwise gets all of its edits, or an error") {
  const ProgramSpec spec{"asm(\"//sm_90a wgmma;\")", "", "sm_90a", 96};
  CHECK(
      edit_ptx("// .target x {\r\n\t.target\tsm_90\r\n.visible .entry f(/* { */) {\r\n// sm_90a\twgmma;\r\n}", spec) ==
      "// .target x {\r\n\t.target\tsm_90a\r\n.visible .entry f(/* { */) \n.maxnreg 96\n{\r\nwgmma;\r\n}");
  CHECK_THROWS_WITH(edit_ptx(".target sm_90\n.entry f()\n{\n}\n", spec), mentions("has lost the instructions"));
  CHECK_THROWS_WITH(edit_ptx(".target sm_90\n.kernel f()\n{\n//sm_90a wgmma;\n}\n", spec), mentions("has no .entry"));
  CHECK_THROWS_WITH(edit_ptx(".target debug, sm_90\n", spec), mentions("does not start its targets"));
}

// PoCL keeps a cache of its own, so ours is tested on the other driver that is always there.
TEST_CASE("inside Oclgrind: the compile cache", "[.]") {
  const OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_ALL).value();
  const Scratch scratch;
  const ProgramSpec spec{"__kernel void set(__global int* x) { *x = VALUE; }", "-DVALUE=1"};
  const auto is_compiled_anew = [&](const ProgramSpec& wanted) {
    const cl::Program program = ProgramCache(device.context, device.programs->device(), scratch / "cache").get(wanted);
    CHECK(program.getInfo<CL_PROGRAM_NUM_KERNELS>() == 1);
    return program.getInfo<CL_PROGRAM_SOURCE>().starts_with("__kernel");
  };
  CHECK(is_compiled_anew(spec));
  CHECK_FALSE(is_compiled_anew(spec));

  const std::filesystem::path file = std::filesystem::directory_iterator(scratch / "cache")->path();
  write_file(file, read_file(file).substr(0, 100));
  CHECK(is_compiled_anew(spec));
  CHECK_FALSE(is_compiled_anew(spec));
  CHECK(is_compiled_anew({spec.source, "-DVALUE=2"}));
  setenv("MOCK_TEXT_102F", "OpenCL 1.2 another release", 1);  // CL_DEVICE_VERSION
  CHECK(is_compiled_anew(spec));
}

TEST_CASE("compiled programs are reused from disk, and those that are damaged or of another driver are rebuilt") {
  const Finished finished = run_program({"oclgrind", "sh", "-c", R"(LD_PRELOAD=$0:$LD_PRELOAD exec "$@")",
                                         built_program("libgemmsmith-mock-driver.so"), built_program("gemmsmith-tests"),
                                         "inside Oclgrind: the compile cache"});
  CHECK_THAT(finished.out, mentions("All tests passed"));
}

}  // namespace gemmsmith::testing
