#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {

TEST_CASE("the example application links without SQLite and CLBlast, and multiplies") {
  Scratch scratch;
  const Finished tuned = gemmsmith({"run", "--shapes", scratch.add("shapes.csv", "20,300,100\n"), "--out",
                                    scratch / "out", "--audit-shapes", "0", "--device", cpu_device(), "--family",
                                    "reshaped_only_rhs", "--max-measurements", "1", "--timeout", "100s"});
  REQUIRE(tuned.status == 0);
  const std::string source = GEMMSMITH_SOURCE_DIR;
  const std::string build = GEMMSMITH_BINARY_DIR;
  const Finished built =
      run_program({GEMMSMITH_CXX, "-std=c++20", source + "/examples/app/main.cpp", "-I" + source + "/core/include",
                   "-I" + source + "/runtime/include", "-L" + build + "/lib", "-lgemmsmith_runtime",
                   "-lgemmsmith_model", "-lgemmsmith_spec", "-lfmt", "-lOpenCL", "-o", scratch / "example"});
  INFO(built.err);
  REQUIRE(built.status == 0);
  const Finished ran = run_program({scratch / "example", scratch / "out/model.json"});
  CHECK_THAT(ran.out, mentions("(device)\nfirst 9900, last 389900"));
  CHECK_THAT(run_program({scratch / "example"}).out, mentions("first 9900, last 389900"));  // the included selectors
}

}  // namespace gemmsmith::testing
