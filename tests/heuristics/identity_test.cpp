// Which chip a name stands for, and what a device gets that nothing is known of.

#include <SQLiteCpp/Database.h>

#include <cctype>
#include <clocale>
#include <nlohmann/json.hpp>

#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/included.hpp"
#include "heuristics/selector/model_file.hpp"
#include "kernels/launch_plan.hpp"
#include "support/random.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/generated.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::string clblast_file(int chip, int fastest) {
  Json file = {
      {"kernel_family", "xgemm_direct_1"}, {"precision", "32"}, {"arg_m", "64"}, {"arg_n", "64"}, {"arg_k", "64"},
      {"device", "QUALCOMM Adreno(TM)"}};
  if (chip != 0) file["clblast_device_architecture"] = fmt::format("OpenCL C 2.0 Adreno(TM) {}", chip);
  for (const int size : {16, 32}) {
    file["results"].push_back({{"time", size == fastest ? 1 : 2}, {"parameters", {{"WGD", size}}}});
  }
  return json_text(file);
}

/// Returns the model's path, beside which lies selector.hpp.
std::string fit_adrenos(Scratch& scratch, const std::map<int, int>& fastest_by_chip) {
  for (const auto& [chip, fastest] : fastest_by_chip) {
    output_of({"import", scratch.add("tuned.json", clblast_file(chip, fastest)), "--db", scratch / "t.db"});
  }
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json"});
  output_of({"generate", "--model", scratch / "m.json", "--out", scratch / "selector.hpp"});
  return scratch / "m.json";
}

/// The header and the library must both give it, from the strings that an Adreno of this chip reports.
void check_adreno(Scratch& scratch, const Model& model, const std::map<std::string, std::pair<Match, int>>& by_chip) {
  std::string program = "#include <string>\n#include \"selector.hpp\"\nusing namespace gemm_selector;\n";
  for (const auto& [chip, expected] : by_chip) {
    INFO(chip);
    Device device{.name = "QUALCOMM Adreno(TM)", .version = chip.empty() ? "" : "OpenCL 2.0 Adreno(TM) " + chip};
    complete_identity(device);
    const Answer answer = Dispatcher(model, model.tuned_name(device)).select({});
    CHECK(name_of(answer.match) == name_of(expected.first));
    if (expected.second != 0) CHECK(value_in(answer.choice->config, "WGD") == expected.second);
    program += fmt::format(R"(
        constexpr Choice on_{0} = select(find_target("QUALCOMM Adreno(TM) ", "{1}"), DataType::f32, {{1, 1, 1}});
        static_assert(on_{0}.match == Match::{2} && on_{0}.WGD == {3}, "");)",
                           chip, device.version, name_of(expected.first), expected.second);
  }
  program += "\nint main() { return find_target(std::string(\"x\"), std::string()).match != Match::none; }\n";
  CHECK(compile_and_run("g++", scratch, program).empty());
}

}  // namespace

TEST_CASE("names of real devices give their architecture") {
  const auto [name, architecture] = GENERATE(table<std::string, std::string>({
      {"Mali-LODX r0p0", "Valhall"},
      {"Mali-TTIX r0p0", "Mali's fifth generation"},
      {"Mali-G1-Ultra MC12 r0p1", "Mali's fifth generation"},
      {"QUALCOMM Adreno(TM) 642L", "Adreno 600"},
      {"Qualcomm(R) Adreno(TM) X1-85 GPU", "Adreno 700"},
      {"QUALCOMM Adreno(TM) 830", "Adreno 800"},
      {"QUALCOMM Adreno(TM)", ""},
      {"Tesla T4", "Turing"},
      {"Quadro RTX 4000", "Turing"},
      {"NVIDIA RTX A4000", "Ampere 8.6"},
      {"NVIDIA RTX 4000 SFF Ada Generation", "Ada"},
      {"NVIDIA L20", "Ada"},
      {"NVIDIA RTX PRO 4000 Blackwell", "Blackwell 12"},
      {"NVIDIA B200", "Blackwell 10"},
      {"Intel(R) Arc(TM) A770 Graphics", "Intel Xe-HPG"},
      {"cpu-znver3-AMD Ryzen 9 5950X 16-Core Processor", "x86 under PoCL"},
      {"cpu-cortex-a76", ""},
  }));
  CHECK((chip_of(name) != nullptr ? chip_of(name)->architecture : "") == architecture);
}

TEST_CASE("AMD's and Intel's GPUs have relatives, and so do names without their brand") {
  const auto [one, other] = GENERATE(table<std::string, std::string>(
      {{"gfx1100", "gfx1101:xnack-"},
       {"gfx1100", "AMD Radeon RX 7600 (radeonsi, navi33, LLVM 18.1.8, DRM 3.57, 6.9.3)"},
       {"Intel(R) Arc(TM) A770 Graphics", "Intel(R) Arc(TM) A750 Graphics"},
       {"Intel(R) HD Graphics 620", "Intel(R) UHD Graphics 630"},
       {"QUALCOMM Adreno(TM) 740", "QUALCOMM Adreno(TM) 702"},
       {"QUALCOMM Adreno(TM) 740", "FD740"},
       {"NVIDIA A100-SXM4-80GB", "A100-PCIE-40GB"},
       {"Mali-G720", "Mali-G720AE"}}));
  REQUIRE((chip_of(one) != nullptr && chip_of(other) != nullptr));
  CHECK(chip_of(one)->architecture == chip_of(other)->architecture);
  for (const char* name : {"Intel(R) HD Graphics 620", "TITAN RTX", "gfx90a", "A100-PCIE-40GB"}) {
    CHECK(kind_of(name).name == "desktop_gpu");
  }
}

TEST_CASE("a device stays the same when the versions in its name change") {
  const auto name_with = [](const char* kernel) {
    return fmt::format("AMD Radeon RX 7600 (radeonsi, navi33, LLVM 18.1.8, DRM 3.57, {})", kernel);
  };
  Scratch scratch;
  const auto import_as = [&](const char* kernel, const char* row) {
    output_of({"import", scratch.add("t.csv", std::string("m,n,k,quick,slow\n") + row), "--db", scratch / "t.db",
               "--device", name_with(kernel)});
  };
  import_as("6.9.3", "64,64,64,1,2\n");
  // As release 0.2 stored it.
  SQLite::Database(scratch / "t.db", SQLite::OPEN_READWRITE)
      .exec(fmt::format("UPDATE device SET name = '{0}', description = json_set(description, '$.name', '{0}')",
                        name_with("6.9.3")));
  import_as("6.9.4", "8,8,8,1,2\n");
  for (const char* shape : {"64x64x64", "8x8x8"}) {
    CHECK_THAT(output_of({"query", "--db", scratch / "t.db", "--shape", shape, "--device", name_with("6.9.5")}),
               mentions("quick"));
  }
  output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json"});
  CHECK(parse_json(output_of({"query", "--model", scratch / "m.json", "--shape", "9x9x9", "--device", name_with("7.0"),
                              "--json"}))[0]["match"] == "device");
  check_all_languages(scratch / "m.json",
                      {{name_with("7.0"), {}}, {"AMD Radeon RX 7600 (radeonsi, navi32, LLVM 18.1.8)", {}}},
                      {"device quick", "architecture quick"});
}

TEST_CASE("each spelling of each chip names that chip and no other") {
  for (const Chip& chip : chips()) {
    for (const WordPatterns& spelling : chip.spellings) {
      const std::string name = fmt::format("{} {}", chip.brand_words.front(), fmt::join(spelling, " "));
      INFO(name);
      CHECK(chip_of(name) == &chip);
    }
  }
}

TEST_CASE("Adrenos that report one name are told apart by their chip") {
  Scratch scratch;
  const Model model = read_model(fit_adrenos(scratch, {{530, 16}, {660, 32}}));
  check_adreno(scratch, model,
               {{"530", {Match::device, 16}},
                {"660", {Match::device, 32}},
                {"650", {Match::architecture, 32}},
                {"740", {Match::none, 0}},
                {"", {Match::architecture, 16}}});
}

TEST_CASE("models and programs that know an Adreno only by its reported name keep their tree") {
  Scratch old_model;
  check_adreno(old_model, read_model(fit_adrenos(old_model, {{0, 32}})), {{"740", {Match::device, 32}}});
  Scratch old_program;
  check_adreno(old_program, read_model(fit_adrenos(old_program, {{740, 32}})), {{"", {Match::device, 32}}});
  CHECK_THAT(
      output_of({"query", "--db", old_program / "t.db", "--device", "QUALCOMM Adreno(TM)", "--shape", "64x64x64"}),
      mentions("WGD=32"));
  output_of({"report", "--model", old_model / "m.json", "--db", old_program / "t.db", "--out", old_model / "r.html"});
  const std::string compared =
      output_of({"compare", old_model / "m.json", old_program / "m.json", "--db", old_program / "t.db"});
  CHECK_THAT(compared, mentions("Adreno(TM) 740"));
}

TEST_CASE("a Turkish locale changes neither a match nor a build") {
  const Scratch scratch;
  REQUIRE(run_program({"localedef", "-i", "tr_TR", "-f", "ISO-8859-9", scratch / "tr_TR"}).status == 0);
  setenv("LOCPATH", (scratch / "").c_str(), 1);
  REQUIRE(std::setlocale(LC_CTYPE, "tr_TR") != nullptr);
  const bool is_turkish = std::toupper('i') != 'I';
  const Chip* chip = chip_of("Mali-G710 r0p1");
  const Device device;
  const Family& native = builtin().at("native");
  const LaunchPlan plan = make_plan(Kernel(native, native.starts[0].config, device, DataType::qasymm8_signed),
                                    {.dtype = DataType::qasymm8_signed});
  std::setlocale(LC_CTYPE, "C");
  unsetenv("LOCPATH");
  REQUIRE(is_turkish);
  CHECK((chip != nullptr && chip->name == "G710"));
  CHECK_THAT(plan.launches.at(0).program.options, mentions("-DDTYPE_QASYMM8_SIGNED "));
}

TEST_CASE("the built-in families are built in the newest OpenCL C, and a user's in 1.2") {
  const auto options_on = [](const Family& family, std::int64_t version) {
    const Device device{.opencl_c = version};
    return make_plan(Kernel(family, family.complete({}), device, DataType::f32), {}).launches.at(0).program.options;
  };
  CHECK(options_on(builtin().at("native"), 120).starts_with("-cl-std=CL1.2 -D"));
  CHECK(options_on(builtin().at("native"), 300).starts_with("-cl-std=CL3.0 -cl-uniform-work-group-size "));
  CHECK(options_on(toy_family(R"({"x": {"values": [1]}})"), 300).starts_with("-cl-std=CL1.2 -D"));
  CHECK_THROWS_WITH(options_on(builtin().at("native"), 110), mentions("the kernels need OpenCL C 1.2"));
}

TEST_CASE("a device without relatives gets choices for its kind, which the least such device can run") {
  const Device desktop{.max_work_group_size = 256, .max_work_item_sizes = {256, 256, 64}, .local_memory = 32768};
  const Device tiny{.max_work_group_size = 12, .max_work_item_sizes = {12, 12, 12}, .local_memory = 0};
  const auto [name, kind, for_one_row, for_many] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"gfx1100", "desktop_gpu", "gemv m0=2", "tiled m0=8"},
      {"PowerVR B-Series BXM-8-256", "other_gpu", "reshaped_only_rhs m0=1", "reshaped_only_rhs m0=4"},
      {"AMD Ryzen 7 5800H with Radeon Graphics", "cpu", "reshaped_only_rhs m0=1 n0=64", "reshaped_only_rhs m0=6"},
  }));
  REQUIRE(kind_of(name).name == kind);
  const Dispatcher dispatcher(included_model(), name);
  CHECK(dispatcher.select({1, 4096, 4096}).choice->config.text.starts_with(for_one_row));
  CHECK(dispatcher.select({1024, 1024, 1024}).choice->config.text.starts_with(for_many));

  Device device = kind == "desktop_gpu" ? desktop : tiny;
  device.half_arithmetic = true;
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const auto size = [&] { return static_cast<std::int64_t>(1 + random() % (1U << random() % 11)); };
    const Problem problem{size(),
                          size(),
                          size(),
                          1 + size() % 3,
                          kDataTypes.at(random() % kDataTypes.size()).type,
                          random() % 2 == 0,
                          random() % 2 == 0,
                          random() % 2 == 0};
    const Answer answer = dispatcher.select(problem);
    CHECK(answer.match == Match::generic);
    const Config& config = answer.choice->config;
    CHECK_NOTHROW(make_plan(Kernel(builtin().at(config.family), config, device, problem.dtype), problem));
  }
}

TEST_CASE("the header's generic choices are those of query") {
  Scratch scratch;
  const std::string path = GEMMSMITH_SOURCE_DIR "/heuristics/selector/included/gpu-f32.model.json";
  output_of({"generate", "--model", path, "--out", scratch / "selector.hpp"});
  const Model model = read_model(path);
  std::string program = "#include <cstdio>\n#include \"selector.hpp\"\nusing namespace gemm_selector;\nint main() {\n";
  std::string expected;
  for (const char* name : {"gfx90a", "NVIDIA T4", "Mali-G52", "cpu-cortex-a76", ""}) {
    for (const std::int64_t m : {1, 2, 20, 2000}) {
      for (const bool flag : {false, true}) {
        program += fmt::format(
            "std::puts(select(find_target(\"{}\"), DataType::f32, {{{}, 900, 90, 1, false, false, {}}}).config);\n",
            name, m, flag);
        expected +=
            Dispatcher(model, name).select({.m = m, .n = 900, .k = 90, .rhs_constant = flag}).choice->config.text +
            "\n";
      }
    }
  }
  CHECK(compile_and_run("g++", scratch, program + "}\n") == expected);
}

}  // namespace gemmsmith::testing
