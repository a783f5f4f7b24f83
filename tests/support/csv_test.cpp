#include "support/csv.hpp"

#include <random>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {

TEST_CASE("rows know the line that they start on") {
  const auto rows = read_csv("a,b\r\n\r\n# note, \"open\r\n\"x\ny\", z \r,,\rlast", ',');
  REQUIRE(rows.size() == 3);
  CHECK(rows[1].line == 4);
  CHECK(rows[1].fields == std::vector<std::string>{"x\ny", "z"});
  CHECK(rows[2].line == 7);
  CHECK_THROWS_WITH(read_csv("a\nb,\"c\nd\n", ','), mentions("line 2: a quote is opened and never closed"));
}

TEST_CASE("any text comes back from a CSV field, and never starts a formula") {
  constexpr std::string_view kLetters = "a=+-@'\",;#\n";
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string text;
    for (auto length = 1 + random() % 5; length > 0; --length) text += kLetters[random() % kLetters.size()];
    INFO(text);
    const std::string field = read_csv(csv_text(text) + ",end\n", ',').at(0).fields.at(0);
    REQUIRE(field.find_first_of("=+-@") != 0);
    REQUIRE(text_of_csv_field(field) == text);
  }
}

TEST_CASE("a file's lines are whole wherever it is read in pieces, up to its limit", "[bulk]") {
  // With three bytes a line, some piece ends between the two halves of a line's end.
  constexpr std::size_t kLines = 3'400'000;
  std::string text;
  for (std::size_t i = 0; i < kLines; ++i) text += "x\r\n";
  Scratch scratch;
  const std::string path = scratch.add("long", text);
  const auto count = [&](std::size_t limit_mib) {
    LineReader lines(path, limit_mib);
    while (lines.next() == "x") continue;
    return lines.number();
  };
  CHECK(count(10) == kLines);
  CHECK_THROWS_WITH(count(9), mentions("larger than the limit of 9 MiB"));
}

}  // namespace gemmsmith::testing
