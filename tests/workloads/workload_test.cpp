#include "workloads/workload.hpp"

#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::testing {
namespace {

std::string understood(const std::string& text) {
  return shapes_csv(merge_repeats(parse_shapes_csv(text, {DataType::f32}).shapes));
}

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
  const auto notes = [](const char* text) { return parse_shapes_csv(text, {DataType::f32}).notes; };
  CHECK(notes(",m,n,k,label\n0,1,2,3,x\n").empty());
  CHECK_THAT(notes("m,n,k,Uses,flip B\n1,2,3,4,1\n").at(0), mentions("are ignored: 'Uses', 'flip B'"));
  CHECK_THAT(notes("m,n,k,p,q,r,s,t,u,v\n1,2,3\n").at(0), mentions("'t' and 2 more"));
}

TEST_CASE("without a header the columns are M N K and B") {
  CHECK(understood("1,2,3\n4,5,6,7\n") == understood("m,n,k,b\n1,2,3,1\n4,5,6,7\n"));
}

TEST_CASE("a quote after a comma does not disturb a file with semicolons") {
  CHECK(parse_shapes_csv("m;n;k;label\n1;2;3;a,\"b\n", {DataType::f32}).shapes.at(0).label == "a,\"b");
}

TEST_CASE("repeated shapes add up, and a row's own data type wins") {
  const auto shapes = merge_repeats(
      parse_shapes_csv("m,n,k,count,dtype\n1,2,3,5,\n1,2,3,,F16\n", {DataType::f32, DataType::f16}).shapes);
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

}  // namespace gemmsmith::testing
