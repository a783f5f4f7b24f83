#include "core/expression_text.hpp"

#include <algorithm>
#include <charconv>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

/// Functions are spelled out in operators, so that a generated header needs no helpers.
std::optional<Expression> expand_function(std::string_view name, const Expression& x, const Expression& y) {
  const auto apply = Expression::apply;
  if (name == "min") return apply(Op::choose, {apply(Op::less, {x, y}), x, y});
  if (name == "max") return apply(Op::choose, {apply(Op::greater, {x, y}), x, y});
  const Expression ceiling = apply(Op::divide, {apply(Op::add, {x, apply(Op::subtract, {y, Expression(1)})}), y});
  if (name == "ceil_div") return ceiling;
  if (name == "round_up") return apply(Op::multiply, {ceiling, y});
  return std::nullopt;
}

class Parser {
 public:
  Parser(std::string_view text, const Definitions& definitions) : text_(text), definitions_(definitions) {}

  Expression whole() {
    Expression result = conditional(0);
    skip_spaces();
    if (at_ < text_.size()) fail("expected an operator");
    return result;
  }

 private:
  Expression conditional(int depth) {
    Expression condition = binary(1, depth);
    if (!accept("?")) return condition;
    Expression if_true = conditional(depth + 1);
    expect(":");
    return Expression::apply(Op::choose, {condition, if_true, conditional(depth + 1)});
  }

  Expression binary(int min_precedence, int depth) {
    Expression left = unary(depth);
    for (;;) {
      const auto& operators = binary_operators();
      const auto found = std::find_if(operators.begin(), operators.end(), [&](const BinaryOperator& candidate) {
        return candidate.precedence >= min_precedence && accept(candidate.symbol);
      });
      if (found == operators.end()) return left;
      left = Expression::apply(found->op, {left, binary(found->precedence + 1, depth)});
    }
  }

  Expression unary(int depth) {
    if (depth > Expression::kMaxDepth) fail("nested too deeply");
    if (accept("!")) return Expression::apply(Op::logical_not, {unary(depth + 1)});
    if (accept("-")) return Expression::apply(Op::subtract, {Expression(0), unary(depth + 1)});
    if (accept("(")) {
      Expression inner = conditional(depth + 1);
      expect(")");
      return inner;
    }
    const std::size_t start = at_;
    while (at_ < text_.size() && is_word_character(text_[at_])) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    if (word.empty()) fail("expected a number or a name");
    if (is_digit(word[0])) return number(word);
    if (accept("(")) return call(word, depth + 1);
    const auto defined = definitions_.find(word);
    return defined != definitions_.end() ? defined->second : Expression::variable(std::string(word));
  }

  [[nodiscard]] Expression number(std::string_view word) const {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end()) fail(fmt::format("'{}' is not a 64-bit whole number", word));
    return Expression(value);
  }

  Expression call(std::string_view function, int depth) {
    const Expression first = conditional(depth);
    expect(",");
    const auto result = expand_function(function, first, conditional(depth));
    if (!result) fail(fmt::format("unknown function '{}'; there are min, max, ceil_div and round_up", function));
    expect(")");
    return *result;
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(std::string_view symbol) {
    skip_spaces();
    if (!text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(fmt::format("expected '{}'", symbol));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError("{} at column {} of \"{:.200}\"", cause, at_ + 1, text_);
  }

  std::string_view text_;
  const Definitions& definitions_;
  std::size_t at_ = 0;
};

constexpr int kTightest = 7;

const BinaryOperator* find_binary(Op op) {
  const auto& operators = binary_operators();
  const auto found = std::find_if(operators.begin(), operators.end(), [&](const auto& each) { return each.op == op; });
  return found == operators.end() ? nullptr : &*found;
}

/// Parenthesises `operand` unless it binds at least as tightly as `min_precedence`.
std::string operand_text(const Notation& notation, const Expression& operand, int min_precedence) {
  const BinaryOperator* binary = find_binary(operand.op());
  int precedence = binary != nullptr ? binary->precedence : kTightest;
  if (operand.op() == Op::choose || operand.constant().value_or(0) < 0) precedence = 0;
  if (operand.op() == Op::logical_not) precedence = 3;  // compilers warn about `!x == y`
  const std::string text = text_in(notation, operand);
  return precedence >= min_precedence ? text : fmt::format("({})", text);
}

/// Compilers warn about arithmetic used as a truth value, so the test against zero is written out.
std::string truth_text(const Notation& notation, const Expression& operand, int min_precedence) {
  const bool plain = is_condition(operand.op()) || operand.op() == Op::name;
  return operand_text(notation, plain ? operand : Expression::apply(Op::not_equal, {operand, Expression(0)}),
                      min_precedence);
}

}  // namespace

Expression parse_expression(std::string_view text, const Definitions& definitions) {
  return Parser(text, definitions).whole();
}

Expression with_definitions(const Expression& expression, const Definitions& definitions) {
  if (expression.op() == Op::name && definitions.contains(expression.name())) return definitions.at(expression.name());
  std::vector<Expression> parts;
  for (const Expression& operand : expression.operands()) parts.push_back(with_definitions(operand, definitions));
  return parts.empty() ? expression : Expression::apply(expression.op(), std::move(parts));
}

bool is_word_character(char c) { return is_digit(c) || c == '_' || is_letter(c); }

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::all_of(text.begin(), text.end(), is_word_character);
}

Expression with_calls(const Expression& expression, std::string_view min, std::string_view max,
                      const Notation& notation) {
  std::vector<Expression> parts;
  for (const Expression& operand : expression.operands()) parts.push_back(with_calls(operand, min, max, notation));
  if (parts.empty()) return expression;
  const Op test = parts[0].op();
  if (expression.op() == Op::choose && (test == Op::less || test == Op::greater)) {
    const std::string x = text_in(notation, parts[1]);
    const std::string y = text_in(notation, parts[2]);
    if (text_in(notation, parts[0].operands()[0]) == x && text_in(notation, parts[0].operands()[1]) == y) {
      return Expression::variable(fmt::format("{}({}, {})", test == Op::less ? min : max, x, y));
    }
  }
  return Expression::apply(expression.op(), std::move(parts));
}

std::string text_in(const Notation& notation, const Expression& expression) {
  const Op op = expression.op();
  if (const auto value = expression.constant()) return std::to_string(*value);
  if (op == Op::name) return expression.name();
  const auto& parts = expression.operands();
  const auto operand = [&](std::size_t i, int precedence) { return operand_text(notation, parts[i], precedence); };
  const auto truth = [&](std::size_t i, int precedence) { return truth_text(notation, parts[i], precedence); };
  if (op == Op::logical_not) return fmt::format("{}{}", notation.logical_not, truth(0, kTightest));
  if (op == Op::choose) return fmt::format(fmt::runtime(notation.choose), truth(0, 1), operand(1, 1), operand(2, 1));
  if (op == Op::logical_and || op == Op::logical_or) {
    // Mixing && with || gets parentheses, for readers and for -Wparentheses.
    const auto side = [&](std::size_t i) { return truth(i, parts[i].op() == op ? 1 : 3); };
    return fmt::format("{} {} {}", side(0), op == Op::logical_and ? notation.logical_and : notation.logical_or,
                       side(1));
  }
  const BinaryOperator& binary = *find_binary(op);
  const int left = is_condition(op) ? 5 : binary.precedence;
  const int right = is_condition(op) ? 5 : binary.precedence + 1;
  return fmt::format("{} {} {}", operand(0, left), op == Op::divide ? notation.divide : binary.symbol,
                     operand(1, right));
}

std::string Expression::text() const { return text_in({}, *this); }

}  // namespace gemmsmith
