// Epilogues and weights in blocks, from a shapes file to a header.

#include <nlohmann/json.hpp>

#include "heuristics/selector/model_file.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {

TEST_CASE("a shapes file carries epilogues, and each data type keeps what it can have") {
  Scratch scratch;
  const std::string file = scratch.add(
      "layers.csv", "M,N,K,Bias,Activation,Residual\n1,2,3,yes,GELU-Tanh,0\n4,5,6,1,Swish,TRUE\n7,8,9,,,\n");
  CHECK(output_of({"shapes", file, "--dtype", "bf16"}) ==
        "m,n,k,b,count,dtype,trans_a,trans_b,rhs_constant,label,bias,activation,residual,float_output,gate\n"
        "1,2,3,1,1,bf16,0,0,1,,1,gelu_tanh,0,0,0\n4,5,6,1,1,bf16,0,0,1,,1,silu,1,0,0\n7,8,9,1,1,bf16,0,0,1,,0,none,0,0,"
        "0\n");

  const Finished integers = gemmsmith({"shapes", file, "--dtype", "qsymm8"});
  CHECK_THAT(integers.err, mentions("only with float_output"));
  CHECK_THAT(integers.out, mentions("label\n1,2,3,1,1,qsymm8,0,0,1,\n"));
  CHECK_THAT(output_of({"shapes", file, "--dtype", "qsymm8", "--float-output", "--activation", "relu"}),
             mentions("\n7,8,9,1,1,qsymm8,0,0,1,,0,relu,0,1,0\n"));
  CHECK_THAT(gemmsmith({"shapes", scratch.add("bad.csv", "m,n,k,activation\n1,1,1,mish\n")}).err,
             mentions("bad.csv: line 2: activation: unknown activation 'mish'; use one of none, relu"));
}

TEST_CASE("weights in blocks are tuned with an epilogue, and the header serves them on other devices too", "[slow]") {
  Scratch scratch;
  const std::string shapes = scratch.add("layers.csv", "m,n,k,bias,activation\n1,96,64,1,silu\n1,96,64,0,none\n");
  output_of({"run", "--shapes", shapes, "--dtype", "f32_q4_0", "--max-measurements", "4", "--audit-shapes", "0",
             "--out", scratch / "."});
  const Json timed = parse_json(output_of({"query", "--db", scratch / "timings.db", "--shape", "1x96x64", "--dtype",
                                           "f32_q4_0", "--bias", "--activation", "silu", "--json"}));
  CHECK(timed.at(0).at("time_us").get<double>() > 0);
  for (const char* device : {"Mali-G610", "NVIDIA H100"}) {
    const Json asked = parse_json(output_of({"query", "--model", scratch / "model.json", "--device", device, "--shape",
                                             "1x96x64", "--dtype", "f32_q4_0", "--json"}))[0];
    CHECK(asked["family"] == "block_quantized");
    CHECK(compile_and_run("g++", scratch,
                          fmt::format(R"(
        #include <cstdio>
        #include "selector.hpp"
        namespace gs = gemm_selector;
        int main() {{ std::printf("%s", gs::select(gs::find_target("{}"), gs::DataType::f32_q4_0, {{1, 96, 64}}).config); }})",
                                      device)) == asked["config"].get<std::string>());
  }
}

TEST_CASE("a model whose config contradicts its parameters is refused") {
  Json model = parse_json(read_file(GEMMSMITH_SOURCE_DIR "/heuristics/selector/included/gpu-f32.model.json"));
  Json& choice = model["selectors"][0]["choices"][0];
  CHECK_NOTHROW(parse_model(json_text(nlohmann::json::parse(json_text(model)))));  // which sorts the keys
  SECTION("a value") { choice["parameters"]["m0"] = 77; }
  SECTION("the text") { choice["config"] = choice["config"].get<std::string>() + "0"; }
  SECTION("one is gone") { choice["parameters"].erase("m0"); }
  SECTION("all are gone") { choice["parameters"] = Json::object(); }
  SECTION("the family") { choice["config"] = "x" + choice["config"].get<std::string>(); }
  CHECK_THROWS_WITH(parse_model(json_text(model)), mentions("choices[0].config: differs from"));
}

}  // namespace gemmsmith::testing
