// What the page says. tests/system/browser.sh checks how Chromium lays it out.

#include <fmt/format.h>

#include "codegen/summary.hpp"
#include "support/csv.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

std::string report_of(Scratch& scratch) {
  output_of(
      {"report", "--db", scratch / "timings.db", "--model", scratch / "model.json", "--out", scratch / "page.html"});
  return read_file(scratch / "page.html");
}

std::string report_on(Scratch& scratch, const std::string& table, const std::string& max_kernels = "8") {
  output_of({"import", scratch.add("gpu.csv", table), "--db", scratch / "timings.db"});
  output_of({"fit", "--db", scratch / "timings.db", "--out", scratch / "model.json", "--max-kernels", max_kernels});
  return report_of(scratch);
}

const std::string kTwoShapes =
    "m,n,k,config,time_us,status\n"
    "1,8,8,few x=1,10,ok\n1,8,8,few x=1,11,ok\n1,8,8,many "
    "x=1,42,ok\n1,8,8,clblast_stock,21,ok\n1,8,8,bad,,wrong_result\n"
    "99,8,8,few x=1,90,ok\n99,8,8,many x=1,10,ok\n99,8,8,clblast_stock,45,ok\n";

}  // namespace

TEST_CASE("a report has the gains, the noise and the failures of its timings") {
  Scratch scratch;
  const std::string page = report_on(scratch, kTwoShapes);
  CHECK_THAT(page, mentions("<b>3.00×</b>the speed of stock CLBlast") &&
                       mentions("<b>2.00×</b>the speed of the best single") &&
                       mentions("<b>100.0%</b>of the best speed"));
  CHECK_THAT(page,
             mentions("half lie within 10.0%") && mentions("1 wrong_result") && mentions("1 configuration ruled out"));
  CHECK_THAT(page, mentions(">m &#60;= ") && mentions("Which kernel wins where"));
  CHECK_THAT(page, !mentions("http:") && !mentions("https:") && !mentions("<script") && !mentions("other timings"));
}

TEST_CASE("a report lists the worst shape first, and says if the tree is from other timings") {
  Scratch scratch;
  const std::string page = report_on(scratch, kTwoShapes, "1");
  CHECK_THAT(page, mentions("25.0% on the worst"));
  CHECK(page.find(">1x8x8<") < page.find(">99x8x8<"));
  output_of({"import", scratch.add("gpu.csv", "m,n,k,few x=1,many x=1\n5,5,5,1,2\n"), "--db", scratch / "timings.db"});
  CHECK_THAT(report_of(scratch), mentions("fitted on other timings") && mentions(">5x5x5<"));
  check_refusal(
      {"report", "--db", scratch / "timings.db", "--model", scratch / "model.json", "--out", scratch / "model.json"},
      "names the input file");
}

TEST_CASE("a report leaves out a choice that its timings lack, and counts one that failed") {
  const auto [rows, expected] = GENERATE(table<std::string, std::string>({
      {"", "Left out of the scores: 1 shape"},
      {"99,8,8,many x=1,\n", "1.0% on the worst"},
      {"7,7,7,few x=1,\n", "Missing from this page: 1 tuned shape"},
      {"500,8,8,many x=1,5\n500,8,8,few x=1,50\n", ">about "},
  }));
  Scratch scratch;
  report_on(scratch, kTwoShapes);
  std::filesystem::remove(scratch / "timings.db");
  output_of({"import", scratch.add("gpu.csv", "m,n,k,config,time_us\n1,8,8,few x=1,10\n99,8,8,few x=1,90\n" + rows),
             "--db", scratch / "timings.db"});
  CHECK_THAT(report_of(scratch), mentions(expected));
}

TEST_CASE("a report maps the sizes between the measured ones, and has no empty card or leaf") {
  Scratch scratch;
  const std::string page = report_on(scratch, "m,n,k,few x=1,many x=1\n1,8,8,1,2\n1024,8,8,2,1\n");
  CHECK_THAT(page, mentions("m from 64 to 127, n from 8 to 15") && !mentions("<b>–</b>") && !mentions("0 shapes"));
}

TEST_CASE("a report draws the measured times on the predicted curves") {
  Scratch scratch;
  std::string table = "m,n,k,config,time_us,compute_units\n";
  for (int m = 1; m <= 48; ++m) {
    for (const int m0 : {3, 5, 8}) {
      table += fmt::format("{},256,64,native m0={} n0=4 k0=4 unroll=1 static_k=0 wg_x=8 wg_y=1,{},1\n", m, m0,
                           (m + m0 - 1) / m0 * m0);
    }
  }
  CHECK_THAT(report_on(scratch, table, "3"), mentions("Time against m") && mentions(R"(<path class="chosen" d="M)") &&
                                                 mentions(" µs</title></circle>"));
}

TEST_CASE("names stay text in a report, even of one shape") {
  Scratch scratch;
  const std::string name = csv_text(R"(</title><img src="x" onerror='1'> &amp; {} @sections@)");
  const std::string page =
      report_on(scratch, fmt::format("m,n,k,device,driver,label,config,time_us\n1,1,1,{0},{0},{0},{0},1\n", name));
  CHECK_THAT(page, mentions("&#60;img src=&#34;x&#34; onerror=&#39;1&#39;&#62; &#38;amp; {} @sections@"));
  CHECK_THAT(page, !mentions("<img") && !mentions("nan%") && !mentions("nan\""));
}

TEST_CASE("a cross-validated score comes with a caveat if it rests on few shapes, or one configuration beats it") {
  const auto caveat = [](std::size_t shapes, double tree, double single) {
    return cross_validation_caveat({.shapes = shapes, .held_out = Score{tree}, .single_held_out = Score{single}})
        .value_or("");
  };
  CHECK_THAT(caveat(4, 0.34, 0.9), mentions("so few shapes"));
  CHECK_THAT(caveat(30, 0.895, 0.923), mentions("one configuration does better"));
  CHECK(caveat(30, 0.92, 0.923).empty());
  Scratch scratch;
  CHECK_THAT(report_on(scratch, kTwoShapes), mentions("so few shapes"));
}

}  // namespace gemmsmith::testing
