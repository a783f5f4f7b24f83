// On a device or a driver that no tuning has seen, a faulty choice is found out, and the next one serves.

#include "core/variables.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/included.hpp"
#include "kernels/edges.hpp"
#include "runtime/verify/build_check.hpp"
#include "support/files.hpp"
#include "tests/helpers/application.hpp"
#include "tests/helpers/multiplied.hpp"

namespace gemmsmith::testing {
namespace {

std::size_t occurrences(const std::string& part, const std::string& text) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Checks a built-in family in whose sources `wrong` stands for `old`.
void check_edited(OpenDevice& device, const std::string& family, const Problem& problem, const std::string& old,
                  const std::string& wrong) {
  FamilyFiles files = builtin().at(family).files;
  for (auto& [name, source] : files.sources) {
    if (const std::size_t at = source.find(old); at != std::string::npos) source.replace(at, old.size(), wrong);
  }
  Catalog catalog;
  catalog.add(files);
  check_build(Kernel(catalog.at(family), catalog.config_of(family), device.description, problem.dtype), problem,
              *device.programs);
}

/// A family, and a device and a problem for which it is the first choice.
struct FirstChoice {
  std::string family, kernel, device, dtype, m;
  Words interfaces;
};

void check_next_choice_serves(const FirstChoice& first) {
  for (const std::string fault : {"MOCK_WRONG", "MOCK_REFUSED", "MOCK_UNBUILDABLE"}) {
    for (const std::string& interface : first.interfaces) {
      const Finished finished = multiplied({answers(CL_DEVICE_NAME, first.device), fault + '=' + first.kernel},
                                           {interface, first.dtype, first.m, "100", "64"});
      CAPTURE(first.family, fault, interface, finished.out, finished.err);
      CHECK(finished.out.starts_with("0 wrong\n"));
      CHECK_THAT(finished.out + finished.err, mentions(fmt::format("'{} ", first.family)) && mentions("fails here"));
      CHECK_THAT(finished.err, !mentions("CLBlast takes"));
    }
  }
}

/// The launches and the builds of a run, which must be right.
struct Traces {
  std::string launches, builds, said;
};

Traces traces_of(Words settings, const Words& arguments) {
  Scratch logs;
  settings.insert(settings.end(),
                  {"MOCK_LAUNCHES=" + logs.add("launches", ""), "MOCK_BUILDS=" + logs.add("builds", "")});
  const Finished finished = multiplied(settings, arguments);
  INFO(finished.out << finished.err);
  CHECK(finished.out.starts_with("0 wrong\n"));
  return {read_file(logs / "launches"), read_file(logs / "builds"), finished.out + finished.err};
}

Device hopper_with(const std::string& driver) {
  Device device = included_model().selector_for("NVIDIA H200", DataType::f32)->device;
  device.name = "NVIDIA H100 80GB HBM3";
  device.driver = driver;
  return device;
}

/// A tuning of one configuration on the CPU, in the folder "results".
void tune_one(Scratch& scratch, const Words& family) {
  Words command{"run",
                "--shapes",
                scratch.add("shapes.csv", "m,n,k,rhs_constant\n8,100,64,0\n"),
                "--out",
                scratch / "results",
                "--device",
                cpu_device(),
                "--audit-shapes",
                "0",
                "--max-measurements",
                "1",
                "--no-baseline",
                "--nearby-shapes",
                "0",
                "--timeout",
                "100s"};
  command.insert(command.end(), family.begin(), family.end());
  output_of(command);
}

}  // namespace

TEST_CASE("whichever way native fails on an untuned device, each interface gives the right product") {
  check_next_choice_serves({"native", "gemm_native", "Vivante GC8000", "f32", "8", {"call", "clblast"}});
}

TEST_CASE("whichever way another family fails on an untuned device, each interface gives the right product", "[slow]") {
  const Words all{"layer", "call", "clblast"};
  check_next_choice_serves(GENERATE_REF(values<FirstChoice>({
      {"reshaped_only_rhs", "gemm_reshaped_only_rhs", "Vivante GC8000", "f32", "40", all},
      {"gemv", "gemv", "AMD Radeon R7 M260", "f32", "1", all},
      {"tiled", "gemm_tiled", "AMD Radeon R7 M260", "f32", "80", all},
      {"cache_blocked", "cache_blocked", "pthread-haswell-Other", "f32", "40", all},
      {"block_quantized", "block_quantized", "Vivante GC8000", "f32_q4_0", "1", {"layer", "call"}},
  })));
}

TEST_CASE("where all of our kernels are wrong, CLBlast serves the drop-in, and other calls get an error", "[slow]") {
  const Words broken{answers(CL_DEVICE_NAME, "Vivante GC8000"), "MOCK_WRONG=gemm_"};
  Words with_gemv_too = broken;
  with_gemv_too.emplace_back("MOCK_REFUSED=gemv");
  CHECK_THAT(traces_of(with_gemv_too, {"clblast", "f32", "8", "100", "64"}).said,
             mentions("CLBlast takes a call: a wrong result"));
  CHECK_THAT(multiplied(with_gemv_too, {"layer", "f32", "8", "100", "64"}).out, mentions("error: a wrong result on"));
}

TEST_CASE("a build that fails is tried once and named once, and a later start remembers that") {
  const Scratch cache;
  const Words settings{answers(CL_DEVICE_NAME, "Vivante GC8000"), "MOCK_UNBUILDABLE=gemm_native",
                       "XDG_CACHE_HOME=" + cache / ""};
  const Words call{"clblast", "f32", "1", "100", "64"};
  const std::string options = "-cl-std=CL1.2 -DDTYPE_F32 -DNVIDIA_SM=0 -w -DM0=1 -DN0=4 -DK0=4";
  const Traces first = traces_of(settings, call);
  CHECK(occurrences(options, first.builds) == 1);
  CHECK(occurrences("native m0=1 n0=4 k0=4", first.said) == 1);
  const Traces later = traces_of(settings, call);
  CHECK(occurrences(options, later.builds) == 0);
  CHECK(occurrences("native m0=1 n0=4 k0=4", later.said) == 1);
}

TEST_CASE("a build is checked on its first use only, and again under another driver") {
  const Scratch cache;
  Words settings{answers(CL_DEVICE_NAME, "Vivante GC8000"), "XDG_CACHE_HOME=" + cache / ""};
  const auto launches = [&] {
    return occurrences("gemm_native", traces_of(settings, {"call", "f32", "8", "100", "64"}).launches);
  };
  CHECK(launches() > 3);
  CHECK(launches() == 3);
  for (const auto& file : std::filesystem::directory_iterator(cache / "gemmsmith")) {
    write_file(file, "damaged, as by a full disk");
  }
  CHECK(launches() > 3);
  settings.push_back(answers(CL_DRIVER_VERSION, "2.0"));
  CHECK(launches() > 3);
}

TEST_CASE("a shortage of memory during a check is not held against the build") {
  const Scratch cache;
  const Words healthy{answers(CL_DEVICE_NAME, "Vivante GC8000"), "XDG_CACHE_HOME=" + cache / ""};
  const Words call{"call", "f32", "8", "100", "64"};
  Words short_of_memory = healthy;
  short_of_memory.insert(short_of_memory.end(), {"MOCK_REFUSED=gemm_native", "MOCK_STATUS=-4"});
  CHECK_THAT(traces_of(short_of_memory, call).said, mentions("CL_MEM_OBJECT_ALLOCATION_FAILURE"));
  CHECK_THAT(traces_of(healthy, call).said, !mentions("fails here"));
}

TEST_CASE("a tuned device needs no check, and still goes on to the next choice after a refused launch") {
  Scratch scratch;
  tune_one(scratch, {"--family", "native", "--set", "m0=2"});
  const std::string model = "GEMMSMITH_MODEL=" + scratch / "results";
  const Words call{"call", "f32", "8", "100", "64"};
  CHECK(traces_of({model}, call).launches == "gemm_native\ngemm_native\ngemm_native\n");
  CHECK(occurrences("gemm_native", traces_of({model, answers(CL_DRIVER_VERSION, "2.0")}, call).launches) > 3);
  for (const std::string interface : {"layer", "call"}) {
    CHECK_THAT(traces_of({model, "MOCK_REFUSED=gemm_native"}, {interface, "f32", "8", "100", "64"}).said,
               mentions("'native m0=2") && mentions("CL_OUT_OF_RESOURCES"));
  }
}

TEST_CASE("a launch that is refused only at the caller's size gets the next choice too") {
  const Traces traces =
      traces_of({answers(CL_DEVICE_NAME, "Vivante GC8000"), "MOCK_REFUSED=gemm_native", "MOCK_FROM_ITEMS=20000"},
                {"clblast", "f32", "8", "20000", "32"});
  CHECK_THAT(traces.said, mentions("CL_OUT_OF_RESOURCES") && !mentions("CLBlast takes"));
}

TEST_CASE("tma and dmma are kept off NVIDIA's drivers before 555") {
  const auto [driver, is_new] = GENERATE(table<std::string, bool>(
      {{"535.183.01", false}, {"550.54.15", false}, {"555.42.02", true}, {"580.178.04", true}}));
  const Device device = hopper_with(driver);
  const Dispatcher dispatcher(included_model(), device.name, device);
  std::set<std::string> families;
  for (const DataType dtype : {DataType::f32, DataType::f16, DataType::bf16, DataType::qasymm8_signed}) {
    for (Shape shape : random_shapes(100, 1)) {
      shape.problem.dtype = dtype;
      const Config& config = dispatcher.require(shape.problem).choice->config;
      REQUIRE(Kernel(builtin().at(config.family), config, device, dtype).guard().holds(problem_scope(shape.problem)));
      families.insert(config.family);
    }
  }
  CHECK(families.contains("tma") == is_new);
  CHECK(families.contains("dmma") == is_new);

  const Finished asked = run_program(mocked(
      {answers(CL_DEVICE_NAME, device.name), answers(CL_DRIVER_VERSION, driver),
       answers(CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query"), answers(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 9),
       answers(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, std::int64_t{0})},
      {"gemmsmith", "query", "--shape", "256x256x256", "--device", cpu_device()}));
  CHECK((occurrences("dmma m0", asked.out) == 1) == is_new);
  CHECK((occurrences("needs nvidia_driver >= 555", asked.err) == 1) == !is_new);
}

TEST_CASE("a device that is only named like an H100 gets a choice that it can run") {
  const Traces traces = traces_of({answers(CL_DEVICE_NAME, "NVIDIA H100 PCIe")}, {"layer", "f32", "200", "300", "128"});
  CHECK_THAT(traces.said, !mentions("dmma m0"));
}

TEST_CASE("the check reaches the copy engine, several tiles for a work-group, and several work-groups") {
  const Device device = hopper_with("580");
  for (const auto& [name, dtype] :
       {std::pair("tma", DataType::f16), {"tma", DataType::qasymm8}, {"dmma", DataType::f32}}) {
    const Family& family = builtin().at(name);
    REQUIRE(family.paths.size() == 2);
    for (const Start& start : family.starts) {
      const Kernel kernel(family, start.config, device, dtype);
      const std::vector<Problem> problems = thorough_problems(kernel, {.dtype = dtype});
      for (const Expression& path : family.paths) {
        CAPTURE(start.config.text, path.text());
        CHECK(std::ranges::any_of(problems,
                                  [&](const Problem& each) { return path.holds(make_plan(kernel, each).scope); }));
      }
    }
  }
  const Kernel wide(builtin().at("native"), builtin().config_of("native m0=8 n0=16 wg_x=16 wg_y=32"), device,
                    DataType::f32);
  const std::vector<Problem> problems = thorough_problems(wide, {});
  CHECK(std::ranges::max(problems, {}, &Problem::m).m > 256);
  CHECK(std::ranges::max(problems, {}, &Problem::n).n > 256);
}

TEST_CASE("the check passes a right build in any type, and finds a wrong sum, epilogue or beta") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const auto check = [&](const Problem& problem, const std::string& old = "", const std::string& wrong = "") {
    check_edited(device, "scalar", problem, old, wrong);
  };
  const Problem fused{.dtype = DataType::f32_q8_0, .trans_a = true, .bias = true, .activation = Activation::gelu};
  CHECK_NOTHROW(check(fused));
  CHECK_NOTHROW(check({.dtype = DataType::u8s8_per_channel, .trans_b = true, .residual = true, .float_output = true}));
  CHECK_NOTHROW(check({.dtype = DataType::qasymm8}));
  CHECK_THROWS_WITH(check({}, "i < k;", "i < k / 2 * 2;"), mentions("a wrong result on 191x191x191"));
  CHECK_THROWS_WITH(check(fused, "+ columns[lane].bias", ""), mentions("with the epilogue"));
  CHECK_THROWS_WITH(check({}, "out.beta * (float)load_one(", "load_one("), mentions("alpha or beta"));
}

TEST_CASE("the check runs a constant B both in its aligned copy and in place") {
  OpenDevice device = OpenDevice::find(CL_DEVICE_TYPE_CPU).value();
  const std::string ld = GENERATE("n", "b_layout.y / 2 * 2");
  CHECK_THROWS_WITH(check_edited(device, "native", {}, "const Input b = INPUT(b, batch, n, TRANS_B);",
                                 fmt::format("Input b = INPUT(b, batch, n, TRANS_B); b.ld = {};", ld)),
                    mentions("a wrong result on"));
}

TEST_CASE("a context chooses a checked configuration for a plan, though the caller's queue is held up") {
  Application app({.cache_folder = {}});
  cl::UserEvent gate(app.device.context);
  const std::vector<cl::Event> gates{gate};
  app.device.queue.enqueueBarrierWithWaitList(&gates);
  const runtime::Selector selector(app.device.programs->device()());
  const Problem problem{.m = 1, .n = 8, .k = 8, .dtype = DataType::bf16};
  CHECK(app.context.choose(selector, problem) == selector.select(problem).config);
  CHECK(app.context.warning().empty());
  gate.setStatus(CL_COMPLETE);
}

TEST_CASE("a user's family that was edited after its tuning is refused, unless only comments or our includes changed") {
  Scratch scratch;
  std::filesystem::copy(GEMMSMITH_SOURCE_DIR "/examples/family", scratch / "family");
  tune_one(scratch, {"--family-dir", scratch / "family", "--family", "strips", "--set", "ROWS=8"});
  const auto config_with = [&](const std::string& addition) {
    FamilyFiles files = Catalog({scratch / "family"}).at("strips").files;
    files.sources.at("strips.cl") += addition;
    Application app({.families = {files}});
    return app.context.choose(runtime::Selector(scratch / "results", app.device.programs->device()()),
                              {.m = 8, .n = 100, .k = 64, .rhs_constant = false});
  };
  CHECK(config_with("// A comment.\n").starts_with("strips ROWS=8"));
  check_error(Kind::invalid_input, "strips was edited after the model was tuned",
              [&] { config_with("#define NEW\n"); });

  const auto family_with = [](const std::string& name, const std::string& addition) {
    FamilyFiles files = Catalog({GEMMSMITH_SOURCE_DIR "/tests/fixtures/0.2/families"}).at("packed").files;
    files.sources.at(name) += addition;
    Catalog catalog;
    catalog.add(files);
    return catalog.at("packed");
  };
  Verification verified;
  verified.add(family_with("packed.cl", ""));
  CHECK_FALSE(verified.was_edited(family_with("@tile.cl", "#define NEW\n")));
  CHECK(verified.was_edited(family_with("packed.cl", "#define NEW\n")));
  verified.families["native"] = {"an older revision"};
  CHECK_FALSE(verified.was_edited(builtin().at("native")));
}

}  // namespace gemmsmith::testing
