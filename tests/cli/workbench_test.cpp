// The commands for looking at one family or one configuration.

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {

TEST_CASE("families lists those that can be tuned, and describes one as its manifest does") {
  const std::string list = output_of({"families"});
  CHECK_THAT(list, mentions("acl_reshaped_only_rhs_mmul") && mentions("gemv") && !mentions("clblast_stock"));
  const Words strips{"families", "strips", "--family-dir", GEMMSMITH_SOURCE_DIR "/examples/family"};
  CHECK_THAT(output_of(strips), mentions("1 4 8") && mentions("rows of C for each") && mentions("m % ROWS == 0"));
  const Json direct = parse_json(output_of({"families", "clblast", "--json"}))["parameters"][2];
  CHECK(std::tuple(direct["name"], direct["default"], direct["when"]) == std::tuple("MWG", 16, "!direct"));
  check_refusal({"families", "nativ"}, "unknown family 'nativ'");
}

TEST_CASE("time gives one configuration's time, with defaults for the parameters that are left out") {
  const Json timed = parse_json(output_of({"time", "--kernel", "native n0=4 m0=2 wg_x=4", "--shape", "9x10x11",
                                           "--trans-b", "--device", cpu_device(), "--cache", "warm", "--json"}));
  CHECK(timed["config"] == "native m0=2 n0=4 k0=1 unroll=1 static_k=0 wg_x=4 wg_y=1");
  CHECK(std::tuple(timed["status"], timed["trans_b"], timed["cache"]) == std::tuple("ok", true, "warm"));
  CHECK(timed["time_us"] > 0);
}

TEST_CASE("time refuses a configuration that cannot be meant") {
  const auto [kernel, message] = GENERATE(table<std::string, std::string>({
      {"native m0=2 m0=4", "gives m0 twice"},
      {"native M0=2", "native has no parameter 'M0'; it has m0, n0"},
      {"native m0=two", "expected NAME=NUMBER"},
      {"clblast direct=0 WGD=16", "WGD applies only where direct"},
      {"", "unknown family"},
  }));
  check_refusal({"time", "--kernel", kernel, "--shape", "8x8x8"}, message);
}

TEST_CASE("time has no time for a configuration that is wrong at the edges, or that the rules forbid") {
  const ScriptedTuning device(2, "'wrong_result' if x == 1 and op == 'edge' else 7");
  const auto time = [&](const std::string& kernel, const std::string& shape) {
    return gemmsmith({"time", "--kernel", kernel, "--shape", shape, "--dtype", "f16", "--json", "--family-dir",
                      device / "", "--worker-command", device.worker()});
  };
  CHECK(parse_json(time("toy x=0", "8x8x8").out)["time_us"] == 7);
  const Finished wrong = time("toy x=1", "8x8x8");
  CHECK(wrong.status == 1);
  CHECK(parse_json(wrong.out)["time_us"].is_null());
  CHECK_THAT(wrong.err, mentions("wrong_result on 191x191x191"));

  const Finished illegal = gemmsmith({"time", "--kernel", "gemv", "--shape", "999x8x8", "--device", cpu_device()});
  CHECK(illegal.status == 1);
  CHECK_THAT(illegal.err, mentions("unsupported on 999x8x8: needs"));
}

TEST_CASE("query lists the fastest of a database in order") {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", "m,n,k,w,x,y,z\n8,8,8,3,1,inf,2\n"), "--db", scratch / "t.db"});
  const auto top = [&](const std::string& count) {
    std::string order;
    for (const Json& each :
         parse_json(output_of({"query", "--db", scratch / "t.db", "--shape", "8x8x8", "--top", count, "--json"}))) {
      order += fmt::format("{}{} ", each["rank"].get<int>(), each["config"].get<std::string>());
    }
    return order;
  };
  CHECK(top("2") == "1x 2z ");
  CHECK(top("9") == "1x 2z 3w ");
  CHECK_THAT(output_of({"query", "--db", scratch / "t.db", "--shape", "8x8x8", "--top", "3"}), mentions("3.00x  w"));
  check_refusal({"query", "--shape", "8x8x8", "--top", "3"}, "--top requires --db");
}

TEST_CASE("bench holds one model against another, or against nothing, and takes a folder for a model") {
  const ScriptedTuning device(2, "10 + 20 * x");
  for (const std::string x : {"0", "1"}) {
    make_folder(device / x);
    write_file(device / "t.csv", fmt::format("m,n,k,dtype,device,toy x={}\n8,8,8,f16,Scripted,1\n", x));
    output_of({"import", device / "t.csv", "--db", device / (x + "/timings.db")});
    output_of({"fit", "--db", device / (x + "/timings.db"), "--out", device / (x + "/model.json")});
  }
  const auto against = [&](const std::string& peers) -> Words {
    return {"bench",     "--model", device / "0", "--shape",      "8x8x8",     "--dtype",          "f16",
            "--against", peers,     "--json",     "--family-dir", device / "", "--worker-command", device.worker()};
  };
  const std::string other = "model:" + device / "1";
  const Json bench = parse_json(output_of(against(other)));
  CHECK(bench["speedup"][other].get<double>() == Approx(3));
  CHECK(bench["shapes"][0]["peer_configs"][other] == "toy x=1");
  CHECK(parse_json(output_of(against("none")))["shapes"][0]["time_us"] == Json{{"gemmsmith", 10}});
  check_refusal(against("none,clblast"), "none must stand alone");
  check_refusal(against("model:" + device / "missing.json"), "missing.json");
  check_refusal({"generate", "--model", device / "0", "--out", device / "0/model.json"}, "names the input file");
}

TEST_CASE("a program that links only OpenCL gets the right product from what source writes") {
  const Words given = GENERATE(values<Words>({
      {"reshaped m0=3 n0=4 k0=4 v0=2 h0=2 export_to_image=1 wg_x=4 wg_y=2", "--shape", "37x29x45x2", "--trans-a"},
      {"gemv m0=2 n0=4 k0=4 fill=4 least_k=64 wg_x=4 wg_y=2", "--shape", "3x13x1031", "--dtype", "f16", "--trans-b"},
      {"reshaped_only_rhs m0=2 n0=4 k0=4 h0=2 wg_x=4", "--shape", "5x11x70", "--dtype", "qasymm8", "--variable-rhs"},
  }));
  const Scratch scratch;
  Words command{"source", "--out", scratch / "kernel", "--device", cpu_device(), "--kernel"};
  command.insert(command.end(), given.begin(), given.end());
  INFO(output_of(command));
  CHECK(parse_json(read_file(scratch / "kernel/launch.json"))["launches"].size() > 1);
  CHECK(run_program({built_program("gemmsmith-run-launch"), scratch / "kernel"}).out == "right");
}

TEST_CASE("source removes what it wrote into the folder before, and nothing else") {
  Scratch scratch;
  scratch.add("out/3_mine.cl", "");
  for (const char* kernel : {"reshaped", "native"}) {
    output_of({"source", "--kernel", kernel, "--shape", "8x8x8", "--out", scratch / "out"});
  }
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(scratch / "out")) names.insert(entry.path().filename());
  CHECK(names == std::set<std::string>{"1_gemm_native.cl", "3_mine.cl", "launch.json"});
}

TEST_CASE("source writes nothing for what it cannot describe") {
  const Scratch scratch;
  check_refusal({"source", "--kernel", "clblast", "--shape", "8x8x8", "--out", scratch / "x"}, "inside the library");
  check_refusal({"source", "--kernel", "gemv", "--shape", "999x8x8", "--out", scratch / "x"}, "needs m <=");
  CHECK_FALSE(std::filesystem::exists(scratch / "x"));
}

}  // namespace gemmsmith::testing
