// The numbers and headings of timing tables, which must never be misread in silence.

#include "database/import/timing_file.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

/// Of a table with two times.
std::vector<double> times_of(char delimiter, const std::string& first, const std::string& second) {
  const std::string text = fmt::format(
      "m{0}n{0}k{0}config{0}time_us\n1{0}1{0}1{0}a{0}\"{1}\"\n1{0}1{0}1{0}b{0}\"{2}\"\n", delimiter, first, second);
  const Timings timings = runs_in(text).at(0).timings;
  return {timings.attempts.at(0).time_us, timings.attempts.at(1).time_us};
}

}  // namespace

TEST_CASE("a mark that may separate thousands is refused, unless the table shows that it does not") {
  for (const auto& [delimiter, first, second] : {std::tuple{',', "950", "12,500"},
                                                 {',', "1,250", "12,500"},
                                                 {';', "950", "12.500"},
                                                 {';', "950", "12,500"},
                                                 {'\t', "950", "12.500"}}) {
    CHECK_THROWS_WITH(times_of(delimiter, first, second),
                      mentions("500' may have decimals or a thousands separator") || mentions("line 2: '1,250'"));
  }
  for (const char* grouped : {"1,234.5", "1.234,5", "1,234,567", "12 500", "12'500"}) {
    CHECK_THROWS_WITH(times_of(',', "950", grouped), mentions("line 3: time_us"));
  }
  using Times = std::vector<double>;
  CHECK(times_of(',', "950", "12.500") == Times{950, 12.5});
  CHECK(times_of(',', "0,125", "12,500") == Times{0.125, 12.5});
  CHECK(times_of(';', "1,250", "12,500") == Times{1.25, 12.5});
  CHECK(times_of(';', "12.500", "9.5") == Times{12.5, 9.5});
}

TEST_CASE("devices, types, configurations and times are known by their usual headings") {
  const std::string header =
      GENERATE("gpu,m,n,k,precision,config,time_us\n", "Device Name,M,N,K,Type,Kernel,Latency (us)\n");
  const auto runs = runs_in(header + "A100,8,8,8,fp32,a,50\nT4,8,8,8,fp16,a,900\n");
  REQUIRE(runs.size() == 2);
  const Timings& second = runs[1].timings;
  CHECK((runs[0].timings.device.name == "A100" && second.device.name == "T4" && second.dtype == DataType::f16));
  CHECK((second.configs.at(0).text == "a" && second.attempts.at(0).time_us == 900));
  CHECK(runs_in("m,n,k,cpu,gpu\n8,8,8,5,2e-1\n").at(0).timings.configs.at(1).text == "gpu");
}

TEST_CASE("a unit alone heads the times") {
  const auto runs = runs_in("gfx,M,N,K,us,kernelName\ngfx942,1,640,512,8.5,narrow\ngfx942,1,640,512,12,wide\n");
  CHECK(runs.at(0).timings.device.name == "gfx942");
  CHECK(runs.at(0).timings.configs.size() == 2);
  CHECK(runs.at(0).timings.attempts.at(0).time_us == 8.5);
  CHECK_THROWS_WITH(runs_in("m,n,k,us\n1,2,3,8.5\n"), mentions("there is a time, but no column config"));
}

TEST_CASE("an imported shape loses an epilogue that its type cannot have") {
  CHECK(runs_in("m,n,k,dtype,activation,x\n1,2,3,qsymm8,relu,5\n").at(0).timings.shapes.at(0).problem.text() ==
        "1x2x3");
}

TEST_CASE("no column of a timing table is dropped unannounced") {
  Scratch scratch;
  const std::string table = scratch.add("t.csv", "m,n,k,config,time_us,board,gflops,detail\n8,8,8,a,5,left,1,\n");
  CHECK_THAT(read_timing_file(table, {}).notes.at(0), mentions("count as repeats: 'board', 'gflops', 'detail'"));
  CHECK_THAT(gemmsmith({"import", table, "--db", scratch / "t.db"}).err, mentions("'board'"));
  CHECK_THAT(gemmsmith({"tune", "--replay", table, "--db", scratch / "r.db"}).err, mentions("'board'"));
}

TEST_CASE("leading dimensions make a timing table column-major, and are no configurations") {
  const Timings timings = runs_in("transA,m,n,k,alpha,lda,ldb,ldc,tile\nT,900,2,40,1,40,40,900,0.5\n").at(0).timings;
  CHECK(timings.shapes.at(0).problem.text() == "2x900x40 trans_b");
  CHECK((timings.configs.size() == 1 && timings.configs[0].text == "tile"));
}

}  // namespace gemmsmith::testing
