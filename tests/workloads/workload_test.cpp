#include "workloads/workload.hpp"

#include <nlohmann/json.hpp>

#include "heuristics/timings/origin.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/shell.hpp"
#include "workloads/domain.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::testing {
namespace {

std::string understood(const std::string& text) { return shapes_csv(workload_in(text).shapes); }

}  // namespace

TEST_CASE("a shapes file gives the same shapes however it was saved") {
  const std::string clean = understood("m,n,k,b,rhs_constant\n1,1024,512,1,1\n64,32,16,8,0\n");
  REQUIRE(
      clean ==
      "m,n,k,b,count,dtype,trans_a,trans_b,rhs_constant,label\n1,1024,512,1,1,f32,0,0,1,\n64,32,16,8,1,f32,0,0,0,\n");
  CHECK(understood(clean) == clean);
  CHECK(understood(GENERATE("\xEF\xBB\xBFm,n,k,b,rhs_constant\r\n1,1024,512,1,1\r\n64,32,16,8,0",
                            "m;n;k;b;rhs_constant\n1;1024,0;512;1;TRUE\n64;32;16;8;FALSE\n;;;;\n",
                            "K\tN\tM\tBatch\tRHS constant\n512\t1024\t1\t\t\n16\t32\t64\t8\tno\n",
                            "My model, final\n\n# a comment\n \"m\" , n , k , b , "
                            "rhs_constant,notes\n1,1024.0,512,1,yes,x\n64,32,16,8,0,\n",
                            "m,n,k,b,rhs_constant\n1,1024,512\nm,n,k,b,rhs_constant\n64,32,16,8,0\n")) == clean);
}

TEST_CASE("other usual headings are understood, and a note names the columns that are not") {
  CHECK(understood("M;N;K;Calls;Transpose B\n1;2;3;100;yes\n") == understood("m,n,k,count,trans_b\n1,2,3,100,1\n"));
  const auto notes = [](const char* text) { return workload_in(text).notes; };
  CHECK(notes(",m,n,k,label\n0,1,2,3,x\n").empty());
  CHECK_THAT(notes("m,n,k,Uses,flip B\n1,2,3,4,1\n").at(0), mentions("are ignored: 'Uses', 'flip B'"));
  CHECK_THAT(notes("m,n,k,p,q,r,s,t,u,v,w,x,y\n1,2,3\n").at(0), mentions("'w' and 2 more"));
}

TEST_CASE("without a header the columns are M N K and B") {
  CHECK(understood("1,2,3\n4,5,6,7\n") == understood("m,n,k,b\n1,2,3,1\n4,5,6,7\n"));
}

TEST_CASE("a quote after a comma does not disturb a file with semicolons") {
  CHECK(workload_in("m;n;k;label\n1;2;3;a,\"b\n").shapes.at(0).label == "a,\"b");
}

TEST_CASE("repeated shapes add up, and a row's own data type wins") {
  const auto shapes =
      merge_repeats(workload_in("m,n,k,count,dtype\n1,2,3,5,\n1,2,3,,F16\n", {DataType::f32, DataType::f16}).shapes);
  REQUIRE(shapes.size() == 2);
  CHECK((shapes[0].count == 5 && shapes[1].count == 6 && shapes[1].problem.dtype == DataType::f16));
}

TEST_CASE("a bad shapes file gets an error with the line and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "there are no shapes in it"},
      {"m,n,k\n", "there are no shapes under the header"},
      {"rows,columns,depth\n1,2,3\n", "line 1: expected a header with the columns m, n and k"},
      {"m,n,k\n1,2,3\n\n4,five,6\n", "line 4: n: 'five' is not a whole number from 1 to 2147483647"},
      {"m,n,k\n#REF!,2,3\n", "line 2: m: '#REF!' is not a whole number"},
      {"m,n,k\n0,2,3\n", "line 2: m: '0' is not a whole number"},
      {"m,n,k\n1,2,3.5\n", "line 2: k: '3.5' is not a whole number"},
      {"m,n,k\n1,2,2147483648\n", "line 2: k: '2147483648' is not a whole number"},
      {"m,n,k\n1,2\n", "line 2: k: a number is missing"},
      {"m,n,k\n1,024,2,3\n", "line 2: has 4 fields, but there are 3 columns"},
      {"m;n;k\n1.000;2;3\n", "line 2: m: '1.000' may come from a thousands separator"},
      {"1,024,768,768\n", "line 1: n: '024' may come from a thousands separator"},
      {"m,n,k,b,batch\n1,2,3,4,5\n", "line 1: two columns give b"},
      {"m,n,k,trans_a\n1,2,3,maybe\n", "line 2: trans_a: 'maybe' is neither true nor false"},
      {"m,n,k,dtype\n1,2,3,f64\n", "line 2: unknown data type 'f64'"},
      {std::string("\xFF\xFEm\0,\0", 6), "not UTF-8"},
  }));
  Scratch scratch;
  const std::string path = scratch.add("shapes.csv", text);
  CHECK_THROWS_WITH(read_workload(path, {DataType::f32}), mentions(path) && mentions(message));
}

TEST_CASE("the built-in workloads load, and name each shape once") {
  const auto [name, size] = GENERATE(table<std::string, std::size_t>({{"cnn", 42},
                                                                      {"edge", 30},
                                                                      {"encoder", 30},
                                                                      {"grid", 66},
                                                                      {"inference", 40},
                                                                      {"llm-decode", 42},
                                                                      {"llm-prefill", 36}}));
  const std::vector<Shape> shapes = read_workload(name, {DataType::f32}).shapes;
  CHECK(shapes.size() == size);
  CHECK(merge_repeats(shapes).size() == size);
  CHECK_THROWS_WITH(read_workload("egde", {DataType::f32}), mentions("no such built-in workload") && mentions(name));
}

TEST_CASE("a shape on the command line has three or four sizes") {
  CHECK(parse_shape("128x768x64") == Problem{128, 768, 64});
  CHECK(parse_shape("1X2X3X4") == Problem{1, 2, 3, 4});
  CHECK_THROWS_WITH(parse_shape(GENERATE("1x2", "1x2x3x4x5", "1x2x", "1x-2x3", "1,024x768x768", "")),
                    mentions("the shape"));
}

TEST_CASE("data types have their usual names, also under other headings") {
  const std::string heading = GENERATE("dtype", "Precision", "type");
  CHECK(
      described(workload_in("M,N,K," + heading + "\n4,5,6,fp16\n4,5,6,float32\n4,5,6,torch.bfloat16\n4,5,6,Half\n")) ==
      Lines{"4x5x6 f16 *2", "4x5x6 f32 *1", "4x5x6 bf16 *1"});
  CHECK_THAT(workload_in("m,n,k,type\n1,2,3,linear\n").notes.at(0), mentions("ignored: 'type'"));
}

TEST_CASE("a column-major table is told by its layout or by its leading dimensions") {
  const char* text = GENERATE("transA,transB,M,N,K,lda,ldb,ldc\nT,N,900,2,40,40,40,900\n",
                              "transA,transB,M,N,K,lda,ldc\nT,N,900,2,40,64,1024\n",
                              "transA,transB,M,N,K,lda,ldb,ldc\nN,T,2,900,40,40,40,900\n",
                              "trans_a,m,n,k,Layout\nT,900,2,40,ColMajor\n", "trans_b,m,n,k,layout\n1,2,900,40,101\n");
  CHECK(described(workload_in(text)) == Lines{"2x900x40 trans_b f32 *1"});
  CHECK(described(workload_in("m,n,k,order\n900,1..8,40,column\n")) == Lines{"1..8 x 900 x 40 f32 *1"});
  CHECK_THAT(workload_in("m,n,k,transA\n900,2,40,T\n").notes.at(0), mentions("is taken as row-major"));
}

TEST_CASE("query answers every row of a table, also those that repeat") {
  Scratch scratch;
  const Json answers = parse_json(
      output_of({"query", "--device", "x", "--json", "--shapes", scratch.add("s.csv", "7,1,1\n8,1,1\n7,1,1\n")}));
  REQUIRE(answers.size() == 3);
  CHECK((answers[1]["m"] == 8 && answers[2]["m"] == 7));
}

TEST_CASE("a file without a header gets a warning if its batches seem to stand before K") {
  CHECK_THAT(workload_in("320, 24, 1, 640\n96, 700, 12, 1536\n").notes.at(0), mentions("K and B look exchanged"));
  CHECK(workload_in("320, 24, 640, 1\n96, 700, 8, 64\n").notes.empty());
}

TEST_CASE("ranges that are multiples of each other move together") {
  const Workload workload = workload_in("m,n,k,rhs_constant\n6..768,2..256,64,0\n");
  REQUIRE(described(workload) == Lines{"6..768 x 2..256 x 64 variable_rhs f32 *1"});
  CHECK(range_of(workload.shapes[0]).at(10).text() == "30x10x64 variable_rhs");
  CHECK(described(workload_in("m,n,k,rhs_constant\n2..512,3..768,1..256,0\n")) ==
        Lines{"2..512 x 3..768 x 1..256 variable_rhs f32 *1"});
  Random random(1);
  for (const Problem& problem : Domain(domain_of({}, workload.shapes)).draw(20, DataType::f32, {}, random)) {
    CHECK(range_of(workload.shapes[0]).contains(problem));
  }
}

}  // namespace gemmsmith::testing
