#include "codegen/source/words.hpp"

#include <fmt/format.h>

#include <map>

#include "core/expression_text.hpp"

namespace gemmsmith {
namespace {

/// Holds a test against patterns, in which X and Y stand for any name, and other capitals for any number.
class TestMatcher {
 public:
  explicit TestMatcher(const Expression& test) : test_(test) {}

  bool is(std::string_view pattern) {
    found_.clear();
    return matches(parse_expression(pattern), test_);
  }
  [[nodiscard]] std::string text(const std::string& capital) const { return found_.at(capital).text(); }
  [[nodiscard]] double number(const std::string& capital) const {
    return static_cast<double>(found_.at(capital).constant().value_or(0));
  }

 private:
  bool matches(const Expression& pattern, const Expression& part) {
    if (pattern.op() == Op::name && pattern.name()[0] <= 'Z') {
      const Op wanted = pattern.name()[0] >= 'X' ? Op::name : Op::constant;
      return part.op() == wanted && found_.try_emplace(pattern.name(), part).first->second.text() == part.text();
    }
    // A factor of 1 is not written.
    if (pattern.op() == Op::multiply && part.op() != Op::multiply) {
      return matches(pattern.operands()[0], Expression(1)) && matches(pattern.operands()[1], part);
    }
    if (pattern.op() != part.op() || pattern.operands().empty()) return pattern.text() == part.text();
    return std::ranges::equal(pattern.operands(), part.operands(),
                              [&](const Expression& x, const Expression& y) { return matches(x, y); });
  }

  const Expression& test_;
  std::map<std::string, Expression> found_;
};

}  // namespace

std::string test_in_words(const Expression& test) {
  TestMatcher t(test);
  if (t.is("m * n <= L / b")) return fmt::format("C has at most {} elements, over all batches", t.text("L"));
  if (t.is("m * n <= L / (k * b)")) return fmt::format("at most {} multiply-adds", t.text("L"));
  if (t.is("m * k <= L")) return fmt::format("A has at most {} elements", t.text("L"));
  if (t.is("n * k <= L")) return fmt::format("B has at most {} elements", t.text("L"));
  if (t.is("A * X <= B * Y") && t.number("A") > 0) {
    return fmt::format("{} / {} is at most {:.3g}", t.text("X"), t.text("Y"), t.number("B") / t.number("A"));
  }
  if (t.is("(m + R) / T * ((n + R) / T) <= L / b")) {
    return fmt::format("C has at most {0} tiles of {1} x {1}", t.text("L"), t.text("T"));
  }
  if (t.is("A * ((X + R) / T) <= B * X") && t.number("A") > 0) {
    return fmt::format("whole tiles of {} add at most {:.0f}% to {}", t.text("T"),
                       100 * (t.number("B") * t.number("T") / t.number("A") - 1), t.text("X"));
  }
  return {};
}

}  // namespace gemmsmith
