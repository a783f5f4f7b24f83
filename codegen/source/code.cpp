#include "codegen/source/code.hpp"

#include <algorithm>
#include <utility>

#include "codegen/source/text.hpp"
#include "core/bounds.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kLineWidth = 120;

bool may_be_negative(const Expression& expression) {
  if (const auto range = value_range(expression)) return range->first < 0;
  return expression.op() == Op::subtract || std::ranges::any_of(expression.operands(), may_be_negative);
}

Expression of_problem(const Expression& expression) {
  return expression.renamed([](const std::string& name) { return "p." + name; });
}

/// The same value in Python, whose `//` and `%` round down, and whose `and` and `or` yield an operand.
Expression as_in_c(const Expression& expression, const Notation& notation) {
  const Op op = expression.op();
  const bool takes_truths = op == Op::logical_not || op == Op::logical_and || op == Op::logical_or;
  std::vector<Expression> parts;
  for (const Expression& operand : expression.operands()) {
    parts.push_back(as_in_c(operand, notation));
    if (takes_truths || (operand.op() != Op::logical_and && operand.op() != Op::logical_or)) continue;
    parts.back() = Expression::variable(fmt::format("bool({})", text_in(notation, parts.back())));
  }
  if (parts.empty()) return of_problem(expression);
  if ((op == Op::divide || op == Op::remainder) && std::ranges::any_of(expression.operands(), may_be_negative)) {
    return Expression::variable(fmt::format("_divide({}, {})[{}]", text_in(notation, parts[0]),
                                            text_in(notation, parts[1]), op == Op::divide ? 0 : 1));
  }
  return Expression::apply(op, std::move(parts));
}

}  // namespace

std::string Code::constant(Syntax::Pattern pattern, std::string_view name) const {
  return spell(pattern, syntax_.has_capital_constants ? upper_case(std::string(name)) : std::string(name));
}

std::string Code::value(const Expression& expression) const {
  const Notation& notation = syntax_.notation;
  const Expression named = syntax_.division_rounds_down ? as_in_c(expression, notation) : of_problem(expression);
  return text_in(notation, with_calls(named, spell(syntax_.min), spell(syntax_.max), notation));
}

std::string Code::condition(const Expression& test) const {
  // Compilers warn about arithmetic that is used as a truth value.
  return value(test.op() == Op::name ? test : both(Expression(1), test));
}

std::string Code::choose(std::string_view test, std::string_view yes, std::string_view no) const {
  return spell(syntax_.notation.choose, test, yes, no);
}

std::string Code::any_of(const std::vector<std::string>& tests) const {
  return fmt::format("{}", fmt::join(tests, fmt::format(" {}\f", syntax_.notation.logical_or)));
}

std::string Code::all_of(const std::vector<std::string>& tests) const {
  return fmt::format("{}", fmt::join(tests, fmt::format(" {} ", syntax_.notation.logical_and)));
}

void Code::line(std::string_view text, std::string_view remark) {
  std::string indent;
  for (std::size_t i = 0; i < depth_; ++i) indent += syntax_.indent;
  std::string current;
  for (const std::string_view piece : split(text, "\f")) {
    if (current.empty()) {
      current = indent;
    } else if (current.size() + 1 + piece.size() <= kLineWidth) {
      current += ' ';
    } else {
      text_ += std::exchange(current, fmt::format("{0}{1}{1}", indent, syntax_.indent)) + '\n';
    }
    current += trimmed(piece);
  }
  text_ += remark.empty() ? current + '\n' : fmt::format("{}  {} {}\n", current, syntax_.comment, comment_text(remark));
}

void Code::comment(std::string_view text) { line(fmt::format("{} {}", syntax_.comment, comment_text(text))); }

void Code::statements(std::string_view text, std::string_view remark) {
  for (const std::string_view each : split(text, "\n")) {
    line(fmt::format("{}{}", each, syntax_.end), each.end() == text.end() ? remark : "");
  }
}

void Code::open(std::string_view head, std::string_view remark) {
  line(fmt::format("{}{}", head, syntax_.open), remark);
  ++depth_;
}

void Code::open_if(std::string_view test, std::string_view remark) {
  open(spell(test.find('\f') == std::string_view::npos ? syntax_.if_head : syntax_.long_if_head, test), remark);
}

void Code::close() {
  --depth_;
  if (!syntax_.close.empty()) line(syntax_.close);
}

void Code::return_if(std::string_view test, std::string_view result, std::string_view remark) {
  const std::string statement = fmt::format("return {}", result);
  if (test.empty()) return statements(statement, remark);
  if (!syntax_.close.empty()) return statements(fmt::format("{}\f{}", spell(syntax_.if_head, test), statement), remark);
  open_if(test);
  statements(statement, remark);
  close();
}

void Code::mark_unused(std::string_view name) { statements(spell(syntax_.unused, name)); }

void Code::gap() { text_ += syntax_.close.empty() ? "\n\n" : "\n"; }

std::string Code::take(std::size_t depth) {
  depth_ = depth;
  return std::exchange(text_, {});
}

}  // namespace gemmsmith
