// Timing tables from elsewhere. No test here needs OpenCL.

#include "database/import/import.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "acl/fit_target.hpp"
#include "codegen/summary.hpp"
#include "database/export.hpp"
#include "database/reader.hpp"
#include "database/recorder.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/csv.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::size_t import_text(Database& database, std::string_view text, const ImportOptions& options = {}) {
  Scratch scratch;
  std::size_t added = 0;
  for (const auto& entry : import_file(database, scratch.add("gpu.csv", text), options).tallies) {
    added += entry.second.added;
  }
  return added;
}

/// A line for each measurement, sorted.
std::string cells_in(std::string_view text) {
  Database database;
  import_text(database, text);
  std::multiset<std::string> lines;
  for (const Timings& timings : read_timings(database).current) {
    for (const auto& [shape, config, status, time_us, comparison, fastest_us, private_bytes] : timings.attempts) {
      lines.insert(fmt::format("{} {}: {}", timings.shapes[shape].problem.text(), timings.configs[config].text,
                               status == Status::ok ? fmt::format("{:g}", time_us) : name_of(status)));
    }
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string export_of(Database& database) {
  std::ostringstream out;
  export_csv(database, out);
  return out.str();
}

constexpr const char* kTunerOutput = R"({
  "kernel_family": "xgemm_direct_2", "precision": "32", "arg_m": "256", "arg_n": "128", "arg_k": "64",
  "device": "Some GPU", "device_compute_units": "4",
  "results": [{"kernel": "XgemmDirectTN", "time": 0.125, "parameters": {"WGD": 32, "PADA": 0, "PRECISION": 32}},
              {"kernel": "XgemmDirectTN", "time": 0.000, "parameters": {"WGD": 8, "PADA": 1, "PRECISION": 32}}]})";

}  // namespace

TEST_CASE("long and wide tables give the same cells, however they were saved") {
  const char* text =
      GENERATE("m,n,k,fold,one,two,Remarks,GFLOP/s,best_ms,id\n1,2,3,0,0.5,0.25,checked,9,0.25,1\n4,5,6,1,,2\n",
               "\xEF\xBB\xBFMy timings\r\n\r\nK;N;M;two;one\r\n3;2;1;0,25;0,5\r\n6;5;4;2;N/A\r\n",
               ",m,n,k,one,two,\n0,1.0,2.0,3.0,5e-1,.25,\n1,4,5,6,,2,\n",
               "m,n,k,config,time_ms\n1,2,3,one,0.5\n1,2,3,two,0.25\n4,5,6,two,2\n",
               "Config\tTime (us)\tM\tN\tK\tnote\n# a "
               "comment\n\"two\"\t2000\t4\t5\t6\tx\none\t500\t1\t2\t3\ntwo\t250\t1\t2\t3\n",
               "m,n,k,config,time_ns\n1,2,3,one,500000\nm,n,k,config,time_ns\n1,2,3,two,250000\n4,5,6,two,2e6");
  CHECK(cells_in(text) == "1x2x3 one: 500\n1x2x3 two: 250\n4x5x6 two: 2000");
}

TEST_CASE("a column for each parameter gives one text, whatever the order and case of the columns") {
  const char* text = GENERATE("m,n,k,family,m0,n0,h0,export_to_image,zeta,alpha,time_us\n8,8,8,reshaped,4,2,,1,7,0,3\n",
                              "alpha,Export_Image,time_us,N0,zeta,M0,Family,m,n,k\nno,TRUE,3,2.0,7,4,Reshaped,8,8,8\n");
  CHECK(cells_in(text) == "8x8x8 reshaped m0=4 n0=2 export_to_image=1 alpha=0 zeta=7: 3");
}

TEST_CASE("a time that is not a positive finite number never wins") {
  const std::string bad = GENERATE("", "0", "-1", "nan", "NaN", "inf", "-inf", "1e999", "1e-999", "3.4e38");
  Database database;
  import_text(database, "m,n,k,config,time_ms\n8,8,8,bad," + bad + "\n8,8,8,good,5\n");
  const Model model = fit_model(read_timings(database).current, {});
  CHECK(Dispatcher(model, "gpu").select({8, 8, 8}).choice->config.text == "good");
  CHECK_THAT(export_of(database), mentions("bad,launch_failed,,"));
}

TEST_CASE("importing again adds only what is new") {
  Database database;
  const std::string table = "m,n,k,config,time_ms\n1,1,1,a,0.1\n1,1,1,a,0.1\n1,1,1,b,inf\n";
  CHECK(import_text(database, table) == 3);
  const std::string before = export_of(database);
  CHECK(import_text(database, table) == 0);
  CHECK(import_text(database, "time_us;config;m;n;k\r\ninf;b;1;1;1\r\n100;a;1;1;1\r\n") == 0);
  CHECK(import_text(database, before) == 0);
  CHECK(export_of(database) == before);
  CHECK(import_text(database, table + "1,1,1,a,0.1\n2,1,1,a,0.1\n") == 2);
  CHECK(import_text(database, table, {.device = "Other"}) == 3);
}

TEST_CASE("an export reads back whole, with its device's limits and its families' rules") {
  const Family family = toy_family(R"({"x": {"values": [0, 1]}})", R"("rules": ["!x || n <= image_max_width"],)");
  const Timings timings = timings_from(family, random_shapes(20, 1), [](const Config& config, const Problem& p) {
    return p.flops() / (3 + 4 * static_cast<double>(value_in(config, "x")));
  });
  Database original;
  for (const char* driver : {"=old, \"quoted\"", "new"}) {
    Device device = timings.device;
    device.driver = driver;
    Recorder recorder(original, device, {family}, {{timings.shapes[0].problem, 7, "@label"}}, Json::object());
    for (const auto& [shape, config, status, time_us, comparison, fastest_us, private_bytes] : timings.attempts) {
      recorder.record(timings.configs[config], timings.shapes[shape].problem, {status, "", {time_us, time_us}, 0.25});
    }
    recorder.record(timings.configs[0], {.dtype = DataType::f16}, {Status::timeout, "line 1\nline 2"});
  }
  Database copy;
  import_text(copy, export_of(original));
  CHECK(export_of(copy) == export_of(original));
  const StoredTimings stored = read_timings(copy);
  CHECK(stored.left_out.size() == 2);
  const std::string model = model_text(fit_model(stored.current, {}));
  Model expected = fit_model(read_timings(original).current, {});
  expected.selectors.at(0).verified.families.at("toy").own_revision.clear();  // an export has no sources
  CHECK(model == model_text(expected));
  CHECK_THAT(model, mentions("n <= 32768") && mentions("\"driver\": \"new\""));
}

TEST_CASE("a configuration that does not fit its family's manifest is refused, and the database stays readable") {
  const Family family = toy_family(R"({"x": {"values": [1]}})");
  const std::string header = "m,n,k,family,revision,config,time_us,manifest\n";
  Database database;
  import_text(database, header + "1,1,1,toy,r,toy x=1,5," + csv_text(family.files.manifest));
  CHECK_THROWS_WITH(import_text(database, header + "1,1,1,toy,r,toy y=1,4"), mentions("'toy y=1' has no value for x"));
  CHECK(read_timings(database).current.at(0).attempts.size() == 1);
}

TEST_CASE("an export keeps the ranges of a tuning") {
  Scratch scratch;
  output_of({"tune", "--db", scratch / "a.db", "--shapes", scratch.add("s.csv", "m,n,k,label\n2..4,8,8,\"a, b\"\n"),
             "--family", "native", "--max-measurements", "2", "--no-baseline"});
  output_of(
      {"import", scratch.add("e.csv", output_of({"export", "--db", scratch / "a.db"})), "--db", scratch / "b.db"});
  Database imported(scratch / "b.db", Database::Access::read);
  CHECK(described({read_timings(imported).current.at(0).ranges}) == Lines{"2..4 x 8 x 8 f32 *1"});
}

TEST_CASE("a table with two revisions and no runs gives an export that reads back") {
  Database database;
  import_text(database, "m,n,k,config,revision,time_us\n1,1,1,a,old,5\n1,1,1,a,new,4\n");
  CHECK(cells_in(export_of(database)) == "1x1x1 a: 4");
}

TEST_CASE("timings of two drivers stay apart, and importing the older again does not bring it back") {
  Database database;
  const char* older = "m,n,k,a,b1\n8,8,8,1,2\n";
  import_text(database, older, {.driver = "r38"});
  import_text(database, "m,n,k,a,b1\n8,8,8,9,5\n", {.driver = "r44"});
  import_text(database, older, {.driver = "r38"});
  const StoredTimings stored = read_timings(database);
  CHECK(stored.current.at(0).attempts.size() == 2);
  CHECK_THAT(stored.left_out.at(0), mentions("from driver r38") && mentions("driver r44"));
  CHECK(read_timings(database, "r38").current.at(0).device.driver == "r38");
}

TEST_CASE("a family with the name of one of ours keeps to our rules, or to the sizes at which it ran") {
  const auto [image, k, largest_k] =
      GENERATE(table<const char*, int, std::int64_t>({{"4,4,4,4,1", 64, 2048},    // an image of 8192 pixels
                                                      {"4,4,4,4,1", 4096, 4096},  // a wider one
                                                      {"4,4,4,0,1", 64, 64}}));   // h0 follows n
  Database database;
  import_text(database,
              fmt::format("family,m0,n0,k0,h0,export_to_image,m,n,k,time_us\nreshaped_only_rhs,{0},8,8,{1},1\n"
                          "reshaped_only_rhs,2,4,4,,,8,8,{1},2\n",
                          image, k));
  const Tree tree = fit_model(read_timings(database).current, {}).selectors.at(0).tree;
  CHECK_THAT(tree.choices[tree.select({8, 8, largest_k})].config.text, mentions("export_to_image=1"));
  CHECK_THAT(tree.choices[tree.select({8, 8, largest_k + 1})].config.text, mentions("m0=2"));
}

TEST_CASE("an imported kernel for the matrix unit is kept from relatives that have none") {
  Database database;
  import_text(database, "m,n,k,reshaped_only_rhs_mmul m0=4,native m0=4\n128,128,128,1,2\n", {.device = "Mali-G715"});
  const Model model = fit_model(read_timings(database).current, {});
  CHECK(Dispatcher(model, "Mali-G715").select({128, 128, 128}).choice->config.family == "reshaped_only_rhs_mmul");
  CHECK(Dispatcher(model, "Mali-G57").select({128, 128, 128}).choice->config.family == "native");
}

TEST_CASE("each device has its own counts, which a table without any leaves alone") {
  Database database;
  import_text(database, "m,n,k,count,x\n8,8,8,1000,1\n9,9,9,0,1\n", {.device = "a"});
  import_text(database, "m,n,k,count,x\n8,8,8,5,1\n", {.device = "b"});
  import_text(database, "m,n,k,y\n8,8,8,1\n9,9,9,1\n", {.device = "a"});
  const std::vector<Timings> all = read_timings(database).current;
  CHECK(std::tuple(all.at(0).shapes.at(0).count, all[0].shapes.at(1).count, all.at(1).shapes.at(0).count) ==
        std::tuple(1000, 1, 5));
}

TEST_CASE("one shape of many batches does not take images from an mlgo model") {
  Database database;
  import_text(database,
              "family,m0,n0,k0,h0,interleave_rhs,transpose_rhs,export_image,m,n,k,b,time_us\n"
              "reshaped_only_rhs,4,4,4,1,0,0,1,8,512,8,1,1\nreshaped_only_rhs,4,4,4,1,0,0,0,8,512,8,1,2\n"
              "reshaped_only_rhs,4,4,4,1,0,0,0,8,8,8,4096,2\n");
  const Tree tree = fit_model(read_timings(database).current, {.target = mlgo_target()}).selectors.at(0).tree;
  CHECK_THAT(tree.choices[tree.select({8, 512, 8})].config.text, mentions("export_to_image=1"));
}

TEST_CASE("a replay takes each cell once, as the median of its times") {
  Scratch scratch;
  std::vector<std::string> command{
      "tune", "--db", scratch / "t.db", "--replay",
      scratch.add("4090.csv", "m,n,k,config,time_us\n8,8,8,a,9\n8,8,8,a,6\n8,8,8,a,5\n8,8,8,b,6.1\n")};
  REQUIRE(gemmsmith(command).status == 0);
  CHECK_THAT(gemmsmith(command).out, mentions("nothing new"));
  CHECK(exported(scratch / "t.db").size() == 2);
  CHECK(parse_json(gemmsmith({"query", "--db", scratch / "t.db", "--device", "4090", "--shape", "8x8x8", "--json"})
                       .out)[0]["time_us"] == 6);
  command.insert(command.end(), {"--shapes", "edge"});
  CHECK_THAT(gemmsmith(command).err, mentions("4090.csv: has none of these shapes"));
}

TEST_CASE("CLBlast's tuner files give their shape, parameters and milliseconds") {
  CHECK(cells_in(kTunerOutput) ==
        "256x128x64 clblast_xgemm_direct PADA=0 WGD=32: 125\n256x128x64 clblast_xgemm_direct PADA=1 WGD=8: "
        "launch_failed");
  const auto [key, value, message] = GENERATE(
      table<const char*, const char*, const char*>({{"kernel_family", "gemm_routine", "scores and not durations"},
                                                    {"kernel_family", "copy", "not those of a GEMM"},
                                                    {"precision", "64", "precision: only 32 and 16"},
                                                    {"arg_m", "many", "arg_m: 'many' is not a whole number"}}));
  Json file = parse_json(kTunerOutput);
  file[key] = value;
  CHECK_THROWS_WITH(cells_in(json_text(file)), mentions(message));
}

TEST_CASE("a faulty table is refused with its file, line and cause") {
  const auto [text, message] = GENERATE(table<const char*, const char*>({
      {"m,n,k,a\n1,1,1,2\n1,1,2,fast\n", "gpu.csv: line 3: a: 'fast' is not a time"},
      {"m;n;k;a\n1;1;1;0.5\n1;1;2;1,234\n", "line 3: a: '1,234': the times have both points and commas"},
      {"m,n,k,a\n1,1,1,0,5\n", "line 2: has 5 fields, but there are 4 columns"},
      {"m,n,k,config,time\n1,1,1,a,1\n", "line 1: the unit of 'time' is unknown"},
      {"m,n,k,time_ms\n1,1,1,1\n", "no column config or family"},
      {"m,n,k,config,gflops\n1,1,1,a,1\n", "there are no times"},
      {"m,n,k,a,a\n1,1,1,1,2\n", "two columns are called 'a'"},
      {"m,n,k,family,watts,time_ms\n1,1,1,f,2.5,1\n", "line 2: watts (taken for a parameter): '2.5' is not a whole"},
      {"m,n,k,config,status,time_ms\n1,1,1,a,fine,1\n", "line 2: unknown status 'fine'"},
      {"m,n,k,a,\n1,1,1,2,3\n", "line 2: column 5 has no heading"},
      {"transA,M,N,K,rocblas-Gflops,us\nT,9,2,6,70,1\n", "line 1: these are results of rocblas-bench"},
      {"Provider,OperationKind,m,n,k,B,batch_count,Runtime\nCUTLASS,gemm,1,1,1,f16:row,1,2\n", "of CUTLASS's profiler"},
      {"1,1,1,5\n", "needs a header"},
      {"m,n,k,a\n1,1,1,\n", "there are no times in it"},
      {"{\"format\": \"gemmsmith-model\"}", "not from one of CLBlast's tuners"},
  }));
  CHECK_THROWS_WITH(cells_in(text), mentions(message));
}

TEST_CASE("a table goes through import, replay, fit, generate and query where there is no OpenCL") {
  Scratch scratch;
  const auto without_opencl = [&](std::vector<std::string> command) {
    command.insert(command.begin(), {"env", "OCL_ICD_VENDORS=" + scratch / "none", built_program("gemmsmith")});
    return run_program(command);
  };
  const std::string good =
      scratch.add("t.csv", "m,n,k,few rows,many \"rows\"\n1,64,64,1,2\n2,64,64,1,2\n512,64,64,9,3\n");
  const Finished refused =
      without_opencl({"import", good, scratch.add("bad.csv", "m,n,k,a\n1,1,x,1\n"), "--db", scratch / "t.db"});
  CHECK((refused.status == 2 && !std::filesystem::exists(scratch / "t.db")));

  const bool replays = GENERATE(false, true);
  const Finished stored =
      replays
          ? without_opencl({"tune", "--replay", good, "--db", scratch / "t.db", "--device", "My GPU", "--dtype", "f16"})
          : without_opencl({"import", good, "--db", scratch / "t.db", "--device", "My GPU", "--dtype", "f16"});
  INFO(stored.err);
  CHECK(exported(scratch / "t.db").size() == 6);
  CHECK(without_opencl({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json"}).status == 0);
  CHECK(without_opencl({"generate", "--model", scratch / "m.json", "--out", scratch / "s.hpp"}).status == 0);
  const Json answers = parse_json(without_opencl({"query", "--model", scratch / "m.json", "--dtype", "f16", "--shape",
                                                  "1x64x64", "--shape", "999x64x64", "--json"})
                                      .out);
  CHECK((answers[0]["config"] == "few rows" && answers[1]["config"] == "many \"rows\"" &&
         answers[1]["device"] == "My GPU"));
}

TEST_CASE("a file of many parts is stored as one, or not at all", "[bulk]") {
  const Family family = toy_family(R"({"x": {"values": [1]}})");
  Device device = desktop_gpu();
  std::string table = "m,n,k,count,run,sequence,device,revision,config,time_us,manifest,device_description\n";
  for (int i = 0; i < 60'000; ++i) {
    table += fmt::format("{},1,1,{},r,{},d,v,toy x=1,{}\n", 1 + i % 2, 60'001 - i, 60'001 - i, i + 1);
  }
  Database database;
  CHECK_THROWS_WITH(import_text(database, table + "1,1,x\n"), mentions("line 60002: k"));
  CHECK(read_timings(database).current.empty());

  table +=
      fmt::format("3,1,1,1,r,1,d,v,toy x=1,5,{},{}\n", csv_text(family.files.manifest), csv_text(json_text(device)));
  CHECK(import_text(database, table) == 60'001);
  const Timings timings = read_timings(database).current.at(0);
  CHECK(timings.device.image_max_width == device.image_max_width);
  CHECK(timings.families.at("toy").parameters.size() == 1);
  CHECK(std::ranges::max(timings.shapes, {}, &Shape::count).count == 60'001);
  CHECK(timings.attempts.at(1).time_us == 60'000);  // in the order of the sequence
}

}  // namespace gemmsmith::testing
