#include "core/bounds.hpp"
#include "core/expression_text.hpp"
#include "core/path_facts.hpp"
#include "core/variables.hpp"
#include "support/error.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::optional<std::int64_t> evaluated(const std::string& text) {
  return parse_expression(text).evaluate({{"m", 10}, {"n", 4}, {"zero", 0}});
}

Expression random_expression(std::mt19937_64& random, int depth) {
  if (depth == 0 || random() % 5 == 0) {
    constexpr std::array kNames{"m", "n", "k", "trans_a"};
    return random() % 2 == 0 ? Expression::variable(kNames[random() % kNames.size()])
                             : Expression(static_cast<std::int64_t>(random() % 9) - 2);
  }
  const auto operand = [&] { return random_expression(random, depth - 1); };
  const auto kind = random() % (binary_operators().size() + 2);
  if (kind == 0) return Expression::apply(Op::logical_not, {operand()});
  if (kind == 1) return Expression::apply(Op::choose, {operand(), operand(), operand()});
  return Expression::apply(binary_operators()[kind - 2].op, {operand(), operand()});
}

Scope random_scope(std::mt19937_64& random) {
  const auto size = [&] { return random() % 3 == 0 ? kMaxDimension : random_size(random, kMaxDimension); };
  return problem_scope({.m = size(), .n = size(), .k = size(), .trans_a = random() % 2 == 0});
}

}  // namespace

TEST_CASE("expressions compute as C does") {
  CHECK(evaluated("1 + 2 * m - n") == 17);
  CHECK(evaluated("m - n - 1") == 5);
  CHECK(evaluated("m / n * n + m % n") == 10);
  CHECK(evaluated("-m / n") == -2);
  CHECK(evaluated("m > n == 1") == 1);
  CHECK(evaluated("1 || zero && zero") == 1);
  CHECK(evaluated("!zero + 1") == 2);
  CHECK(evaluated("zero ? 1 : n ? 2 : 3") == 2);
  CHECK(evaluated("min(m, n) * 100 + max(m, n)") == 410);
  CHECK(evaluated("ceil_div(m, n) * 100 + round_up(m, n)") == 312);
}

TEST_CASE("overflow and division by zero have no value, unless they are never reached") {
  CHECK_FALSE(evaluated("9223372036854775807 + m").has_value());
  CHECK_FALSE(evaluated("4611686018427387904 * n").has_value());
  CHECK_FALSE(evaluated("m / zero").has_value());
  CHECK_FALSE(evaluated("(-9223372036854775807 - 1) % -1").has_value());
  CHECK(evaluated("zero && m / zero") == 0);
  CHECK(evaluated("zero ? m % zero : 7") == 7);
}

TEST_CASE("a faulty expression names the column") {
  CHECK_THROWS_WITH(parse_expression("m + * 2"), mentions("expected a number or a name at column 5"));
  CHECK_THROWS_WITH(parse_expression("(m + 1"), mentions("expected ')'"));
  CHECK_THROWS_WITH(parse_expression("m = 2"), mentions("expected an operator at column 3"));
  CHECK_THROWS_WITH(parse_expression("pow(m, 2)"), mentions("unknown function 'pow'"));
  CHECK_THROWS_WITH(parse_expression("99999999999999999999"), mentions("not a 64-bit whole number"));
  CHECK_THROWS_WITH(parse_expression(std::string(100000, '(')), mentions("nested too deeply"));
}

TEST_CASE("printing and substituting keep an expression's value") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 3000; ++i) {
    const Expression expression = random_expression(random, 4);
    const Scope scope = random_scope(random);
    const auto value = expression.evaluate(scope);
    INFO(expression.text());
    if (!value) continue;
    REQUIRE(parse_expression(expression.text()).evaluate(scope) == value);
    REQUIRE(expression.substitute({{"n", scope.at("n")}, {"trans_a", scope.at("trans_a")}}).evaluate(scope) == value);
  }
}

TEST_CASE("what is proven safe never overflows") {
  std::mt19937_64 random(2);
  int limited = 0;
  for (int i = 0; i < 3000; ++i) {
    const Expression expression = random_expression(random, 4);
    const auto safe = made_safe(expression);
    if (!safe) continue;
    limited += is_safe(expression) ? 0 : 1;
    INFO(safe->text());
    for (int j = 0; j < 10; ++j) REQUIRE(safe->evaluate(random_scope(random)).has_value());
  }
  CHECK(limited > 0);
}

TEST_CASE("what is left of a guard means the same wherever the facts hold") {
  std::mt19937_64 random(5);
  const auto part = [&] {
    const std::array forms{"m <= {}",     "m < {}",      "m >= {}",         "m > {}",  "m == {}",  "m != {}",
                           "n >= {}",     "n % {} == 0", "m * n <= {} / b", "trans_a", "!trans_a", "m <= {} || trans_a",
                           "trans_a == 0"};
    return parse_expression(fmt::format(fmt::runtime(forms.at(random() % forms.size())), 1 + random() % 4));
  };
  const auto conjunction = [&] { return random() % 2 == 0 ? part() : both(part(), part()); };
  int shortened = 0;
  for (int i = 0; i < 5000; ++i) {
    const auto size = [&] { return static_cast<std::int64_t>(1 + random() % 5); };
    const Scope problem = problem_scope({size(), size(), 1, size(), DataType::f32, random() % 2 == 0});
    PathFacts facts;
    for (const Expression& test : {conjunction(), conjunction(), conjunction()}) {
      facts = facts.with(test, test.holds(problem));
    }
    const Expression guard = both(conjunction(), conjunction());
    REQUIRE(facts.open_parts(guard).holds(problem) == guard.holds(problem));
    shortened += facts.open_parts(guard).text().size() < guard.text().size() ? 1 : 0;
  }
  CHECK(shortened > 2500);
}

TEST_CASE("a guard loses the parts that the tests before it imply") {
  const auto left_after = [](const char* fact) {
    return PathFacts()
        .with(parse_expression(fact), true)
        .open_parts(parse_expression("m <= 64 && m * n <= 1000 / b"))
        .text();
  };
  CHECK(left_after("m <= 64") == "m * n <= 1000 / b");
  CHECK(left_after("m * n <= 999 / b") == "m <= 64");
  for (const char* fact : {"m <= 65", "n <= 1", "m * n <= 1001 / b", "m * n <= 5", "m >= 1"}) {
    CHECK(left_after(fact) == "m <= 64 && m * n <= 1000 / b");
  }
}

TEST_CASE("a guard that could overflow gets limits in front") {
  CHECK(is_safe(parse_expression("m * n <= 1000 / (k * b)")));
  CHECK(made_safe(parse_expression("m * n * k <= 1000"))->text() ==
        "k <= 1048576 && m <= 1048576 && n <= 1048576 && m * n * k <= 1000");
  CHECK_FALSE(made_safe(parse_expression("m / (n - 1) > 2")).has_value());
  CHECK_FALSE(is_safe(parse_expression("(trans_a ? 100000 : 1) * 100000 > m")));  // int arithmetic in C++
  CHECK_FALSE(is_safe(parse_expression("lda > 2")));
}

}  // namespace gemmsmith::testing
