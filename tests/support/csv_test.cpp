#include "support/csv.hpp"

#include <random>

#include "tests/helpers/catch.hpp"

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

}  // namespace gemmsmith::testing
