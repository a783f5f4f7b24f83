// The command line as a user meets it, on the CPU.

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

void check_queries(const Scratch& scratch) {
  const std::string model = scratch / "out/model.json";
  const Json answers = parse_json(
      output_of({"query", "--model", model, "--shape", "7x8x9x2", "--shape", "1x1x1", "--explain", "--json"}));
  REQUIRE(answers.size() == 2);
  for (const char* key : {"m", "n", "k", "b", "device", "dtype", "family", "parameters", "config", "match", "path"}) {
    CHECK(answers[0].contains(key));
  }
  CHECK((answers[0]["b"] == 2 && answers[0]["match"] == "device" && answers[0]["parameters"].contains("m0")));
  CHECK_THAT(read_file(scratch / "out/selector.hpp"), mentions(answers[0]["config"]));
  CHECK(parse_json(output_of({"query", "--model", model, "--shape", "1x1x1", "--device", cpu_device(),
                              "--json"}))[0]["match"] == "device");

  const Finished unknown = gemmsmith({"query", "--model", model, "--shape", "1x1x1", "--device", "Other"});
  CHECK_THAT(unknown.out, mentions("generic"));
  CHECK_THAT(unknown.err, mentions("'Other' was not tuned in f32, so the choice is generic"));
  check_refusal({"query", "--model", model, "--shape", "1x1x1", "--dtype", "f16"}, "the model has no f16");
  CHECK(parse_json(output_of(
            {"query", "--db", scratch / "out/timings.db", "--shape", "1x100x64", "--json"}))[0]["time_us"] > 0);
  check_refusal({"query", "--db", scratch / "out/timings.db", "--shape", "1x100x65"}, "has no timing of 1x100x65");
}

void check_bench(const Scratch& scratch) {
  const Json bench =
      parse_json(output_of({"bench", "--model", scratch / "out/model.json", "--shapes", scratch / "shapes.csv",
                            "--against", "clblast,best-measured", "--db", scratch / "out/timings.db", "--json"}));
  REQUIRE(bench["shapes"].size() == 3);
  double product = 1;
  for (const Json& shape : bench["shapes"]) {
    product *= shape["time_us"]["clblast"].get<double>() / shape["time_us"]["gemmsmith"].get<double>();
    CHECK(shape["status"]["best-measured"] == "ok");
  }
  CHECK(bench["speedup"]["clblast"].get<double>() == Approx(std::cbrt(product)));
  check_refusal({"bench", "--model", scratch / "out/model.json", "--shapes", "edge", "--against", "best-measured",
                 "--db", scratch / "out/timings.db"},
                "has no timing of 1500x512x512");
}

void check_peers(Scratch& scratch) {
  const std::string shapes = scratch.add("transposed.csv", "m,n,k,b,trans_a,trans_b\n9,20,33,2,1,0\n9,20,33,1,0,1\n");
  const auto against = [&](const std::string& peer, const std::string& more, const std::string& value) {
    return std::vector<std::string>{
        "bench", "--model", scratch / "out/model.json", "--shapes", shapes, "--against", peer, more, value};
  };
  const Json bench = parse_json(output_of(against("openblas,onednn", "--variable-rhs", "--json")));
  CHECK(bench["shapes"][0]["rhs_constant"] == false);
  for (const char* peer : {"openblas", "onednn"}) {
    CHECK(bench["compared_shapes"][peer] == 2);
    CHECK_THAT(bench["versions"][peer].get<std::string>(), mentions("threads"));
  }

  const Finished cublas = gemmsmith(against("cublas", "--variable-rhs", "--json"));
  CHECK(cublas.status == 1);
  CHECK_THAT(cublas.err, mentions("cuBLAS needs an NVIDIA GPU"));
  check_refusal(against("clblast-tuned", "--clblast-winners", scratch.add("other.csv", "m,n,k,x,y\n1,1,1,2,3\n")),
                "holds no result of CLBlast's GEMM tuners");
}

}  // namespace

TEST_CASE("the main job runs from shapes to a header, a query and a benchmark") {
  Scratch scratch;
  const std::string shapes =
      scratch.add("shapes.csv", "m,n,k,b,rhs_constant\n1,100,64,1,1\n67,45,31,1,1\n16,16,16,3,0\n");
  const std::string summary =
      output_of({"run", "--shapes", shapes, "--out", scratch / "out", "--device", cpu_device(), "--family",
                 "native,reshaped_only_rhs", "--max-measurements", "21", "--timeout", "100s", "--audit-shapes", "0"});
  CHECK_THAT(summary,
             mentions("21 ok") && mentions("best single configuration, cross-validated") && mentions("CLBlast 1."));
  CHECK(exported(scratch / "out/timings.db", true).size() == 21);
  CHECK(exported(scratch / "out/timings.db").size() == 21 - 1);  // the baseline has a tenth

  output_of({"fit", "--db", scratch / "out/timings.db", "--out", scratch / "again.json"});
  output_of({"generate", "--model", scratch / "again.json", "--out", scratch / "again.hpp"});
  CHECK(read_file(scratch / "again.hpp") == read_file(scratch / "out/selector.hpp"));
  run_program({"sh", "-c", R"(echo first > "$2"; "$0" generate --model "$1" --out /dev/stdout >> "$2")",
               built_program("gemmsmith"), scratch / "again.json", scratch / "both"});
  CHECK(read_file(scratch / "both") == "first\n" + read_file(scratch / "again.hpp"));
  CHECK_THAT(read_file(scratch / "out/report.html"), mentions("CLBlast was timed on only 1 shape"));
  check_queries(scratch);
  check_bench(scratch);
  check_peers(scratch);

  const std::string database = read_file(scratch / "out/timings.db");
  check_refusal({"fit", "--db", scratch / "out/timings.db", "--out", scratch / "out/timings.db"},
                "names the input file");
  check_refusal({"generate", "--model", scratch / "again.json", "--out", scratch / "out/timings.db"},
                "names a database");
  CHECK(read_file(scratch / "out/timings.db") == database);
}

TEST_CASE("oneDNN is verified with a constant B that it has packed, in batches and with each transpose", "[slow]") {
  Scratch scratch;
  const std::string shapes = scratch.add("shapes.csv",
                                         "m,n,k,b,trans_a,trans_b,rhs_constant\n"
                                         "1,100,64,1,0,0,1\n67,130,31,1,0,1,1\n9,70,33,3,1,0,1\n9,70,33,2,1,1,1\n");
  const Json bench =
      parse_json(output_of({"bench", "--shapes", shapes, "--device", cpu_device(), "--against", "onednn", "--json"}));
  CHECK(bench["compared_shapes"]["onednn"] == 4);
}

TEST_CASE("the documented example family goes through tune, fit, generate and query, and a rerun continues", "[slow]") {
  Scratch scratch;
  std::filesystem::copy(GEMMSMITH_SOURCE_DIR "/examples/family", scratch / "mine");
  const std::string database = scratch / "t.db";
  std::vector<std::string> tune{"tune",       "--shapes",      scratch.add("s.csv", "64,70,50\n5,70,50\n"),
                                "--db",       database,        "--device",
                                cpu_device(), "--family-dir",  scratch / "mine",
                                "--family",   "strips",        "--nearby-shapes",
                                "0",          "--no-baseline", "--max-measurements",
                                "5"};
  output_of(tune);
  CHECK(exported(database, true).size() == 5);
  tune.back() = "10000";
  CHECK_THAT(output_of(tune), mentions("nothing left to try"));
  std::set<std::string> cells;
  for (const Record& row : exported(database)) {
    cells.insert(row.at("status") + " " + row.at("m") + " " + row.at("config"));
  }
  CHECK(cells.size() == 6 + 2);  // with m = 5 the rule leaves only ROWS = 1
  CHECK_THAT(output_of(tune), mentions("nothing new"));

  std::filesystem::remove_all(scratch / "mine");  // the database has all that the other commands need
  output_of({"fit", "--db", database, "--out", scratch / "m.json"});
  output_of({"generate", "--model", scratch / "m.json", "--out", scratch / "s.hpp"});
  CHECK_THAT(read_file(scratch / "s.hpp"), mentions("KernelType::strips") && mentions(" ROWS = 0"));
  CHECK_THAT(output_of({"query", "--model", scratch / "m.json", "--shape", "64x70x50"}), mentions("strips ROWS="));
  CHECK_THAT(output_of({"query", "--model", scratch / "m.json", "--shape", "64x70x50x2", "--explain"}),
             mentions("native") && mentions("illegal"));
}

TEST_CASE("several data types get a tree each", "[slow]") {
  Scratch scratch;
  output_of({"run", "--shapes", scratch.add("s.csv", "9,33,40\n"), "--out", scratch / "out", "--device", cpu_device(),
             "--family", "native", "--dtype", "f16,qasymm8,qsymm8_per_channel", "--max-measurements", "3"});
  const Json answers = parse_json(output_of(
      {"query", "--model", scratch / "out/model.json", "--shape", "1x2x3", "--dtype", "qasymm8,f16", "--json"}));
  CHECK((answers.at(0)["dtype"] == "qasymm8" && answers.at(1)["dtype"] == "f16"));
  for (const Record& row : exported(scratch / "out/timings.db")) CHECK(row.at("status") == "ok");
}

TEST_CASE("CLBlast's own parameters are swept when the family is named", "[slow]") {
  Scratch scratch;
  output_of({"tune", "--shapes", scratch.add("s.csv", "70,33,40\n"), "--db", scratch / "t.db", "--device", cpu_device(),
             "--family", "clblast", "--max-measurements", "2", "--timeout", "100s"});
  std::set<std::string> seen;
  for (const Record& row : exported(scratch / "t.db")) {
    seen.insert(row.at("status") + " " + row.at("config").substr(0, 16));
  }
  CHECK(seen == std::set<std::string>{"ok clblast direct=0", "ok clblast direct=1"});
}

TEST_CASE("without an OpenCL device the error says how to get one") {
  Scratch scratch;
  make_folder(scratch / "empty");
  for (std::vector<std::string> command :
       {std::vector<std::string>{"devices"}, {"run", "--shapes", "edge", "--out", scratch / "out"}}) {
    command.insert(command.begin(), {"env", "-u", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS=" + scratch / "empty",
                                     built_program("gemmsmith")});
    const Finished finished = run_program(command);
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, mentions("no OpenCL device") && mentions("apt install pocl-opencl-icd"));
  }
  CHECK_FALSE(std::filesystem::exists(scratch / "out"));
}

TEST_CASE("gemmsmith itself does not link OpenCL") {
  CHECK_THAT(run_program({"ldd", built_program("gemmsmith")}).out, mentions("libsqlite3") && !mentions("OpenCL"));
}

TEST_CASE("bad usage and bad input exit with 2 and damage nothing") {
  Scratch scratch;
  const std::string text = scratch.add("notes.txt", "m,n,k\n1,2,x\n");
  const std::string database = scratch / "t.db";
  check_refusal({}, "Subcommands:");
  check_refusal({"tun"}, "tun");
  check_refusal({"tune", "--shapes", "edge"}, "--db is required");
  check_refusal({"tune", "--shapes", text, "--db", database}, text + ": line 2: k:");
  check_refusal({"tune", "--shapes", "edge", "--db", database, "--device", "Voodoo"}, "unknown device 'Voodoo'");
  check_refusal({"tune", "--shapes", "edge", "--db", database, "--family", "fast"}, "unknown family 'fast'");
  check_refusal({"tune", "--shapes", "edge", "--db", database, "--budget", "soon"},
                "--budget: 'soon' is not a duration");
  check_refusal(
      {"tune", "--shapes", "edge", "--db", database, "--device", cpu_device(), "--family", "reshaped_only_rhs_mmul"},
      "needs cl_arm_matrix_multiply");
  check_refusal({"tune", "--shapes", "edge", "--db", text}, "is not a gemmsmith database");
  check_refusal({"fit", "--db", database, "--out", text}, "no such file");
  check_refusal({"fit", "--db", database, "--out", text, "--max-kernels", "0"}, "not a whole number from 1");
  check_refusal({"generate", "--model", text, "--out", scratch / "s.hpp"}, "is not a gemmsmith model");
  check_refusal({"query", "--shape", "1x1x1", "--model", text, "--db", database}, "excludes");
  check_refusal({"query", "--shape", "1,2,3", "--device", "x"}, "is not MxNxK or MxNxKxB\n");
  check_refusal({"query", "--shape", "1x1x1", "--model", ""}, "--model: the name is empty");
  CHECK(read_file(text) == "m,n,k\n1,2,x\n");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / ""), {}) == 1);
}

}  // namespace gemmsmith::testing
