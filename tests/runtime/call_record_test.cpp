// GEMMSMITH_RECORD appends to whatever shapes file it is given.

#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/multiplied.hpp"

namespace gemmsmith::testing {
namespace {

Finished record_into(const std::string& file) {
  return multiplied({"GEMMSMITH_RECORD=" + file}, {"clblast", "f32", "8", "100", "64"});
}

constexpr const char* kRecordedShape = "8,100,64,1,3,f32,0,0,0,\n";

}  // namespace

TEST_CASE("recorded calls join a shapes file however it was saved, and none of its shapes is lost") {
  const std::string old =
      GENERATE("m,n,k,b,dtype,trans_a,trans_b,rhs_constant,count\n1,2,3,1,f32,0,0,1,5", "m,n,k,count\n1,2,3,5\n",
               "\xEF\xBB\xBF"
               "K;N;M;calls\r\n3;2;1;5\r\n",
               "A title\nm\tn\tk\tcount\tlayout\n2\t1\t3\t5\tcolumn\n# the end", "1,2,3\n1,2,3\n1,2,3\n1,2,3\n1,2,3");
  Scratch scratch;
  const std::string file = scratch.add("calls.csv", old);
  const std::string before = output_of({"shapes", file});
  REQUIRE(record_into(file).status == 0);
  CHECK(read_file(file).starts_with(old));
  CHECK(output_of({"shapes", file}) == before + kRecordedShape);
}

TEST_CASE("several runs record under one header, and a file that is no table stays as it is") {
  Scratch scratch;
  const std::string model = scratch.add("model.json", "{}\n");
  CHECK_THAT(record_into(model).err,
             mentions("model.json is no shapes file, so") && mentions("model.json.csv has the calls"));
  record_into(model);
  CHECK(read_file(model) == "{}\n");
  CHECK(read_file(model + ".csv") ==
        "m,n,k,b,dtype,trans_a,trans_b,rhs_constant,count\n8,100,64,1,f32,0,0,0,3\n8,100,64,1,f32,0,0,0,3\n");
}

TEST_CASE("a fault in a further table names its line in the file, and import takes one table only") {
  Scratch scratch;
  check_refusal({"shapes", scratch.add("two.csv", "m,n,k\n1,2,3\n\nk;n;m\n1;2;3\n1;x;3\n")}, "two.csv: line 6");
  check_refusal({"import", scratch.add("times.csv", "m,n,k,x\n1,2,3,4\nm,n,k,y\n1,2,3,4\n"), "--db", scratch / "t.db"},
                "line 3: a table with other columns");
}

}  // namespace gemmsmith::testing
