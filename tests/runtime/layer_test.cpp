// One object for all lengths of a layer, and programs from a file.

#include <future>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/range.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/included.hpp"
#include "heuristics/selector/model_file.hpp"
#include "kernels/layer_plan.hpp"
#include "support/files.hpp"
#include "tests/helpers/allocations.hpp"
#include "tests/helpers/application.hpp"
#include "tests/helpers/mocked.hpp"

namespace gemmsmith::testing {
namespace {

/// A model that takes `few` up to an m of `threshold`, and else `many`.
std::string two_leaves(Scratch& scratch, const Device& device, const std::string& few, std::int64_t threshold,
                       const std::string& many, DataType dtype = DataType::f32) {
  Tree tree{{}, Node::branch(at_most("m", threshold), {{.contenders = {0}, .fallbacks = {1}}}, {{.contenders = {1}}})};
  Model model{
      {{"native", {}, {"m0", "n0", "k0", "unroll", "static_k", "wg_x", "wg_y"}}}, {}, generic_choice(DataType::f32)};
  for (const std::string& text : {few, many}) {
    const Config config = builtin().config_of(text);
    tree.choices.push_back(KernelChoice::of(Kernel(builtin().at(config.family), config, device, dtype)));
    if (std::ranges::count(model.families, config.family, &FamilyOutline::name) > 0) continue;
    FamilyOutline& outline = model.families.emplace_back(FamilyOutline{config.family, {}, {}});
    for (const Parameter& parameter : builtin().at(config.family).parameters) {
      outline.parameters.push_back(parameter.name);
    }
  }
  model.selectors.push_back({device, dtype, tree, {}});
  return scratch.add("model.json", model_text(model));
}

constexpr const char* kSplit = "gemv m0=1 n0=4 k0=2 fill=16 least_k=32 wg_x=8 wg_y=1";
constexpr const char* kPacked = "reshaped m0=2 n0=4 k0=2 wg_x=2 wg_y=2";

/// Dense operands with small whole numbers, which every length reads in its own way.
struct LayerCase {
  LayerCase(Application& owner, const Range& lengths)
      : app(owner), range(lengths), format(info(range.problem.dtype).a) {
    const Problem& p = range.problem;
    a = repeated({1, -2, 0, 1, 2, -1, -1}, p.m * p.k * p.b);
    b = repeated({2, 1, -1, 0, -2, 1, 1, -1, 0, 1, -2}, p.k * p.n * p.b);
    operands = {.a = app.buffer_of(encode(a, format)),
                .b = app.buffer_of(encode(b, format)),
                .c = app.buffer_of(encode(std::vector<float>(to_size(p.m * p.n * p.b)), format))};
    if (p.rhs_constant) weights = std::exchange(operands.b, nullptr);
  }

  [[nodiscard]] runtime::Layer layer(const std::string& model, runtime::LayerOptions options = {}) const {
    options.varying = range.varying;
    return {app.context,
            app.device.queue(),
            runtime::Selector(model, app.device.programs->device()()),
            range.problem,
            weights,
            options};
  }

  void check(const runtime::Layer& layer, std::int64_t length) const {
    const std::size_t allocations = allocations_by_this_thread();
    layer.enqueue(length, operands);
    CHECK(allocations_by_this_thread() == allocations);
    const Problem p = range.at(length);
    std::vector<float> expected(to_size(p.b * p.m * p.n));
    for (std::int64_t at = 0; at < std::ssize(expected); ++at) {
      const std::int64_t row = at / p.n;
      for (std::int64_t i = 0; i < p.k; ++i) {
        const std::int64_t in_b = p.trans_b ? at % p.n * p.k + i : i * p.n + at % p.n;
        expected[to_size(at)] += a[to_size(row * p.k + i)] * b[to_size(row / p.m * p.k * p.n + in_b)];
      }
    }
    Bytes found(to_size(format.bytes_for(std::ssize(expected))));
    app.device.queue.enqueueReadBuffer(cl::Buffer(operands.c, true), CL_TRUE, 0, found.size(), found.data());
    INFO(p.text() << " by " << layer.config(length));
    CHECK((decode(found, format) == expected));
  }

  Application& app;
  Range range;
  Format format;
  std::vector<float> a, b;
  runtime::Operands operands;
  cl_mem weights = nullptr;
};

/// The scratch memory is overwritten between calls, as by an engine that has other uses for it.
void check_shared_scratch(Application& app, const std::string& model, const std::vector<Range>& ranges,
                          const std::vector<std::int64_t>& lengths) {
  std::vector<std::pair<LayerCase, runtime::Layer>> layers;
  std::size_t bytes = 0;
  for (const Range& range : ranges) {
    const LayerCase each(app, range);
    layers.emplace_back(each, each.layer(model, {.max_packings = 2, .allocates_scratch = false}));
    bytes = std::max(bytes, layers.back().second.scratch_bytes());
  }
  REQUIRE(bytes > 0);
  cl::Buffer whole(app.device.context, CL_MEM_READ_WRITE, bytes + 4096);
  const cl_buffer_region region{4096, bytes};
  const cl::Buffer part = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  for (const auto& entry : layers) entry.second.use_scratch(part());
  const std::size_t builds = app.context.builds();
  for (const std::int64_t length : lengths) {
    for (const auto& [each, layer] : layers) {
      app.device.queue.enqueueFillBuffer(part, cl_uchar{0xff}, 0, bytes);
      each.check(layer, length);
    }
  }
  CHECK(app.context.builds() == builds);
}

}  // namespace

TEST_CASE("a layer takes offsets with each call, and a gate or a residual that is C itself") {
  Application app;
  Scratch scratch;
  const runtime::Selector selector(two_leaves(scratch, app.device.description, kSplit, 1, kPacked),
                                   app.device.programs->device()());
  const auto buffer = [&](const std::vector<float>& values) { return app.buffer_of(encode(values, kFloat32)); };
  const runtime::Layer layer(app.context, app.device.queue(), selector,
                             {.m = 2, .n = 2, .k = 1, .residual = true, .gate = true}, buffer({1, 10}),
                             {.max_packings = 2});
  runtime::Operands operands{.a = buffer({1, 2, 3}),
                             .c = buffer({0, 0, 0, 0, 7, 7}),
                             .residual = buffer({9, 100, 200}),
                             .gate = buffer({2, -1}),
                             .offsets = {.a = 2, .c = 2, .residual = 1}};
  const std::size_t allocations = allocations_by_this_thread();
  layer.enqueue(1, operands);
  CHECK(allocations_by_this_thread() == allocations);
  CHECK(app.values_in(operands.c) == std::vector<float>{0, 0, 106, 170, 7, 7});

  operands.gate = operands.residual = operands.c;
  operands.offsets = {.c = 2, .residual = 2, .gate = 2};
  layer.enqueue(2, operands);
  CHECK(app.values_in(operands.c) == std::vector<float>{0, 0, 212, 1870, 21, 147});

  for (const auto& [offsets, text] :
       std::vector<std::pair<Offsets, std::string>>{{{.residual = 1}, "c overlaps residual"},
                                                    {{.a = 2}, "the buffer a has 12 bytes"},
                                                    {{.a = -1}, "before the start"},
                                                    {{.b = 1}, "has its offset in the layout"},
                                                    {{.c = INT64_MAX}, "the buffer c has"}}) {
    operands.offsets = offsets;
    check_error(Kind::invalid_input, text, [&] { layer.enqueue(2, operands); });
  }
}

TEST_CASE("a layer keeps its choice where a stage runs for dense operands, and not for the caller's") {
  FamilyFiles files = builtin().at("native").files;
  files.sources["idle.cl"] = "__kernel __attribute__((reqd_work_group_size(3, 1, 1))) void idle(int m) {}";
  constexpr std::string_view kStages = R"("stages": [)";
  files.manifest.insert(files.manifest.find(kStages) + kStages.size(), R"({"kernel": "idle", "when": "lda % 4 != 0",
      "sources": ["idle.cl"], "arguments": ["m"], "global": [3], "local": [3], "local_is_fixed": true},)");
  Application app({.families = {files}});
  Scratch scratch;
  const std::string config = builtin().config_of("native m0=2 n0=2 k0=1 wg_x=2 wg_y=2").text;
  const LayerCase lengths(app, {{4, 8, 63}});
  const runtime::Layer layer = lengths.layer(two_leaves(scratch, app.device.description, config, 1, config),
                                             {.layout = Layout{{0, 64}, {0, 8}, {0, 8}}});
  CHECK(layer.config(4) == config);
}

TEST_CASE("without a model, one row of a layer gets the same choice however many rows the layer takes") {
  const Application app;
  Device device = app.device.description;
  device.name =
      GENERATE("pthread-skylake-avx512-AMD EPYC", "pthread-haswell-Other", "pthread-cortex-a76", "gfx1100", "Mali-G76");
  const Dispatcher dispatcher(included_model(), device.name);
  for (const DataType dtype : {DataType::f32_q4_0, DataType::f32_q6_k, DataType::f16_q4_k}) {
    const KernelSource source{
        [&](const Problem& problem) { return std::string_view(dispatcher.require(problem).choice->config.text); },
        [&](std::string_view text) {
          const Config config = builtin().config_of(std::string(text));
          return Kernel(builtin().at(config.family), config, device, dtype);
        }};
    CAPTURE(device.name, name_of(dtype));
    CHECK(plan_layer({{2048, 1536, 512, 1, dtype}}, {}, source, 1).displaced.empty());
  }
}

TEST_CASE("layers run every length in one scratch buffer, without allocating or building") {
  Application app;
  Scratch scratch;
  const std::string model = two_leaves(scratch, app.device.description, kSplit, 5, kPacked);
  check_shared_scratch(app, model,
                       {{{21, 10, 130}},
                        {{.m = 21, .n = 7, .k = 70, .trans_b = true}},
                        {{.m = 21, .n = 21, .k = 66, .b = 3, .rhs_constant = false}, {.n = true}},
                        {{.m = 63, .n = 21, .k = 66, .b = 2, .rhs_constant = false}, {.n = true}},
                        {{.m = 21, .n = 5, .k = 21, .b = 2, .rhs_constant = false}, {.k = true}}},
                       {21, 1, 6, 5, 2, 20, 3, 3, 13});
}

TEST_CASE("layers share their scratch buffer where K is split in one launch", "[gpu]") {
  if (!OpenDevice::find(CL_DEVICE_TYPE_GPU)) {
    std::cout << "SKIPPED: there is no GPU\n";
    return;
  }
  Application app({}, CL_DEVICE_TYPE_GPU);
  Scratch scratch;
  const std::string model =
      two_leaves(scratch, app.device.description, kSplit, 9, "tiled m0=4 n0=4 k0=16 fill=4 least_k=32 wg_x=8 wg_y=8");
  check_shared_scratch(app, model,
                       {{{150, 70, 520}}, {{.m = 150, .n = 33, .k = 150, .b = 2, .rhs_constant = false}, {.k = true}}},
                       {150, 1, 33, 9, 10, 149, 64, 65, 2, 100});
}

TEST_CASE("a layer keeps one packed copy unless it may have more, and says what that costs") {
  Application app;
  Scratch scratch;
  const std::string model = two_leaves(scratch, app.device.description, kSplit, 1, kPacked);
  const LayerCase each(app, {{21, 10, 130}});
  const runtime::Layer one = each.layer(model);
  CHECK(one.packings() == 1);
  CHECK_FALSE(one.reads_b_in_place());
  CHECK(one.config(1) == one.config(2));
  CHECK_THAT(one.warning(), mentions("1 of the lengths from 1 to 1 do not get the selector's choice"));
  each.check(one, 1);

  const runtime::Layer two = each.layer(model, {.max_packings = 2});
  CHECK(two.packings() == 2);
  CHECK_FALSE(two.reads_b_in_place());
  CHECK(two.config(1).starts_with("gemv"));
  CHECK(two.warning().empty());
}

TEST_CASE("a layer has finished reading its weights once it is made") {
  Application app;
  Scratch scratch;
  const std::string model = two_leaves(scratch, app.device.description, kSplit, 1, kPacked);
  const LayerCase each(app, {{21, 10, 130}});
  const runtime::Layer first = each.layer(model);  // so that the second has nothing to warm up
  cl::UserEvent gate(app.device.context);
  const std::vector<cl::Event> gates{gate};
  app.device.queue.enqueueBarrierWithWaitList(&gates);
  auto second = std::async(std::launch::async, [&] { return each.layer(model); });
  CHECK(second.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout);
  gate.setStatus(CL_COMPLETE);
  each.check(second.get(), 21);
}

// PoCL leaves a shared object in its cache for all that it compiles.
TEST_CASE("inside an empty cache: a layer's calls", "[.]") {
  const auto objects = [] {
    const std::filesystem::recursive_directory_iterator files(environment_variable("POCL_CACHE_DIR"));
    return std::count_if(begin(files), end(files), [](const auto& file) { return file.path().extension() == ".so"; });
  };
  Application app({.cache_folder = {}});
  Scratch scratch;
  const std::string model = two_leaves(scratch, app.device.description, "native wg_y=2", 1, "native wg_y=2");
  std::ignore = LayerCase(app, {{4, 8, 8}}).layer(model);  // a shorter one, with the same builds
  LayerCase each(app, {{70'000, 8, 8}});
  const runtime::Layer layer = each.layer(model);
  const auto before = objects();
  for (const std::int64_t length : {1, 100, 70'000}) each.check(layer, length);
  each.operands.alpha = 0;
  for (const std::int64_t length : {1, 70'000}) layer.enqueue(length, each.operands);
  app.device.queue.finish();
  CHECK(before > 0);
  CHECK(objects() == before);
}

TEST_CASE("a call of a layer never compiles, however long it is") {
  const Scratch cache;
  const Finished finished = run_program({"env", "POCL_CACHE_DIR=" + cache / "", built_program("gemmsmith-tests"),
                                         "inside an empty cache: a layer's calls"});
  CHECK_THAT(finished.out, mentions("All tests passed"));
}

TEST_CASE("a layer that is made or called wrongly says why") {
  Application app;
  Scratch scratch;
  const std::string model = two_leaves(scratch, app.device.description, kSplit, 5, kPacked);
  LayerCase each(app, {{21, 10, 130}});
  const runtime::Layer layer = each.layer(model, {.allocates_scratch = false});
  const auto refuses = [](const std::string& text, const std::function<void()>& action) {
    check_error(Kind::invalid_input, text, action);
  };
  refuses("from `use_scratch`", [&] { layer.enqueue(1, each.operands); });
  refuses("the scratch buffer needs", [&] { layer.use_scratch(app.filled(1, 0)); });
  refuses("the scratch buffer needs", [&] { layer.use_scratch(nullptr); });
  layer.use_scratch(app.filled(static_cast<std::int64_t>(layer.scratch_bytes()), 0));
  for (const std::int64_t length : {0, -1, 22}) {
    refuses("made for 1 to 21", [&] { layer.enqueue(length, each.operands); });
  }
  refuses("takes no weights",
          [&] { layer.enqueue(1, {.a = each.operands.a, .b = each.weights, .c = each.operands.c}); });

  // Buffers need room only for the length of the call.
  each.operands.c = app.filled(30, 0);
  each.check(layer, 3);
  refuses("the buffer c has 120 bytes", [&] { layer.enqueue(4, each.operands); });

  const auto make = [&] { std::ignore = each.layer(model); };
  refuses("a leading dimension of at least 130", [&] {
    std::ignore = each.layer(model, {.layout = Layout{{0, 129}, {0, 10}, {0, 10}}});
  });
  each.range.varying.n = true;
  refuses("must be whole multiples of the smallest", make);
  each.range.problem.n = 21;
  refuses("only m can vary", make);
  each.range = {{21, 10, 131}};
  refuses("the buffer b has", make);
  each.range.problem.rhs_constant = false;
  refuses("each call takes b", make);
}

TEST_CASE("precompiled programs spare a layer its builds, until the driver changes", "[slow]") {
  Scratch scratch;
  const std::string model = two_leaves(scratch, Application().device.description, kSplit, 5, kPacked);
  const std::string file = scratch / "programs.bin";
  std::vector<std::string> command{
      "precompile", "--model",    model,   "--shapes", scratch.add("shapes.csv", "4..21,10,130\n"),
      "--device",   cpu_device(), "--out", file,       "--json"};
  CHECK(parse_json(output_of(command))["programs"] == 7);
  const auto builds_with = [&](const runtime::Options& options, const std::string& warning) {
    Application app(options);
    const LayerCase each(app, {{21, 10, 130}});
    const runtime::Layer layer = each.layer(model, {.max_packings = 2});
    for (const std::int64_t length : {1, 21}) each.check(layer, length);
    CHECK(app.context.warning().empty() == warning.empty());
    CHECK_THAT(app.context.warning(), mentions(warning));
    return app.context.builds();
  };
  std::string content = read_file(file);
  CHECK(builds_with({.cache_folder = {}}, "") == 7);
  CHECK(builds_with({.cache_folder = {}, .precompiled = file}, "") == 0);
  CHECK(builds_with({.cache_folder = {}, .precompiled_data = std::as_bytes(std::span(content))}, "") == 0);

  Precompiled other_release = parse_precompiled(content);
  other_release.kernels = "other";
  other_release.binaries.erase(other_release.binaries.begin());
  CHECK(builds_with({.cache_folder = {}, .precompiled = scratch.add("other.bin", precompiled_file(other_release))},
                    "another gemmsmith") == 1);

  const std::vector<std::string> older = mocked({answers(CL_DRIVER_VERSION, "0.9")}, {"gemmsmith-worker"});
  command.insert(command.end(), {"--worker-command", fmt::format("'{}'", fmt::join(older, "' '"))});
  output_of(command);
  CHECK(builds_with({.cache_folder = {}, .precompiled = file}, "stale") == 7);

  content[content.size() / 2] ^= 1;
  check_error(Kind::invalid_input, "bad.bin: damaged",
              [&] { Application({.precompiled = scratch.add("bad.bin", content)}); });
  check_error(Kind::invalid_input, "not a file from", [&] { Application({.precompiled = model}); });
}

}  // namespace gemmsmith::testing
