#include "core/expression.hpp"

#include <algorithm>
#include <limits>

#include "support/error.hpp"

namespace gemmsmith {

struct Expression::Node {
  Op op = Op::constant;
  std::int64_t value = 0;
  std::string name = {};
  std::vector<Expression> operands = {};
  int depth = 1;
  int size = 1;
};

namespace {

Expression as_condition(const Expression& value) {
  return is_condition(value.op()) ? value : Expression::apply(Op::not_equal, {value, Expression(0)});
}

/// For && and ||, a constant side either decides or drops out.
std::optional<Expression> fold_logic(Op op, const std::vector<Expression>& operands) {
  const std::size_t side = operands[0].constant() ? 0 : 1;
  const auto known = operands[side].constant();
  if (!known) return std::nullopt;
  const bool decides = (*known != 0) == (op == Op::logical_or);
  return decides ? Expression(*known != 0) : as_condition(operands[1 - side]);
}

/// What is left of an operation that has a constant operand, if that is simpler.
std::optional<Expression> fold(Op op, const std::vector<Expression>& operands) {
  if (op == Op::logical_and || op == Op::logical_or) return fold_logic(op, operands);
  const auto left = operands.front().constant();
  const auto right = operands.back().constant();
  if (left && op == Op::logical_not) return Expression(*left == 0);
  if (left && op == Op::choose) return operands[*left != 0 ? 1 : 2];
  if (left && right) {
    const auto value = compute(op, *left, *right);
    return value ? std::optional(Expression(*value)) : std::nullopt;
  }
  if (op == Op::multiply && left == 1) return operands[1];
  if ((op == Op::multiply || op == Op::divide) && right == 1) return operands[0];
  if ((op == Op::add || op == Op::subtract) && right == 0) return operands[0];
  if (op == Op::remainder && right == 1) return Expression(0);
  return std::nullopt;
}

}  // namespace

const std::vector<BinaryOperator>& binary_operators() {
  static const std::vector<BinaryOperator> operators{
      {Op::multiply, "*", 6},   {Op::divide, "/", 6},      {Op::remainder, "%", 6},      {Op::add, "+", 5},
      {Op::subtract, "-", 5},   {Op::less_equal, "<=", 4}, {Op::greater_equal, ">=", 4}, {Op::less, "<", 4},
      {Op::greater, ">", 4},    {Op::equal, "==", 3},      {Op::not_equal, "!=", 3},     {Op::logical_and, "&&", 2},
      {Op::logical_or, "||", 1}};
  return operators;
}

std::optional<std::int64_t> compute(Op op, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  const bool divisible = right != 0 && (right != -1 || left != std::numeric_limits<std::int64_t>::min());
  switch (op) {
    case Op::multiply: return __builtin_mul_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case Op::add: return __builtin_add_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case Op::subtract: return __builtin_sub_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case Op::divide: return divisible ? std::optional(left / right) : std::nullopt;
    case Op::remainder: return divisible ? std::optional(left % right) : std::nullopt;
    case Op::less: return left < right;
    case Op::less_equal: return left <= right;
    case Op::greater: return left > right;
    case Op::greater_equal: return left >= right;
    case Op::equal: return left == right;
    case Op::not_equal: return left != right;
    case Op::logical_and: return left != 0 && right != 0;
    case Op::logical_or: return left != 0 || right != 0;
    default: throw std::logic_error("not a binary operator");
  }
}

Expression::Expression(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
Expression::Expression(std::int64_t constant) : Expression(Node{.value = constant}) {}
Expression Expression::variable(std::string name) { return Expression(Node{.op = Op::name, .name = std::move(name)}); }

Expression Expression::apply(Op op, std::vector<Expression> operands) {
  if (auto folded = fold(op, operands)) return *folded;
  Node node{.op = op, .operands = std::move(operands)};
  for (const Expression& operand : node.operands) {
    node.depth = std::max(node.depth, operand.node_->depth + 1);
    node.size += operand.node_->size;
  }
  if (node.depth > kMaxDepth || node.size > kMaxNodes) {
    throw InputError("the expression is too large: the limits are {} levels and {} terms", kMaxDepth, kMaxNodes);
  }
  return Expression(std::move(node));
}

Op Expression::op() const { return node_->op; }
const std::string& Expression::name() const { return node_->name; }
const std::vector<Expression>& Expression::operands() const { return node_->operands; }

std::optional<std::int64_t> Expression::constant() const {
  return op() == Op::constant ? std::optional(node_->value) : std::nullopt;
}

std::optional<std::int64_t> Expression::evaluate(const Scope& scope) const {
  if (op() == Op::constant) return node_->value;
  if (op() == Op::name) {
    const auto found = scope.find(name());
    if (found == scope.end()) throw InputError("'{}' has no value", name());
    return found->second;
  }
  const auto left = operands()[0].evaluate(scope);
  if (!left) return std::nullopt;
  if (op() == Op::logical_not) return *left == 0;
  if (op() == Op::choose) return operands()[*left != 0 ? 1 : 2].evaluate(scope);
  if (op() == Op::logical_and && *left == 0) return 0;
  if (op() == Op::logical_or && *left != 0) return 1;
  const auto right = operands()[1].evaluate(scope);
  return right ? compute(op(), *left, *right) : std::nullopt;
}

Expression Expression::substitute(const Scope& scope) const {
  if (op() == Op::constant) return *this;
  if (op() == Op::name) {
    const auto found = scope.find(name());
    return found == scope.end() ? *this : Expression(found->second);
  }
  std::vector<Expression> replaced;
  for (const Expression& operand : operands()) replaced.push_back(operand.substitute(scope));
  return apply(op(), std::move(replaced));
}

std::set<Op> Expression::ops() const {
  std::set<Op> all{op()};
  for (const Expression& operand : operands()) all.merge(operand.ops());
  return all;
}

Expression Expression::renamed(const std::function<std::string(const std::string&)>& rename) const {
  if (op() == Op::constant) return *this;
  if (op() == Op::name) return variable(rename(name()));
  std::vector<Expression> replaced;
  for (const Expression& operand : operands()) replaced.push_back(operand.renamed(rename));
  return apply(op(), std::move(replaced));
}

std::optional<NameAndLimit> as_comparison(const Expression& test, Op op) {
  if (test.op() != op || test.operands()[0].op() != Op::name) return std::nullopt;
  const std::optional<std::int64_t> limit = test.operands()[1].constant();
  return limit ? std::optional(NameAndLimit{test.operands()[0].name(), *limit}) : std::nullopt;
}

std::set<std::string> Expression::names() const {
  if (op() == Op::name) return {name()};
  std::set<std::string> all;
  for (const Expression& operand : operands()) all.merge(operand.names());
  return all;
}

Expression both(const Expression& left, const Expression& right) {
  return Expression::apply(Op::logical_and, {left, right});
}

Expression either(std::span<const Expression> conditions) {
  if (conditions.size() < 2) return conditions.empty() ? Expression(0) : conditions.front();
  const std::size_t half = conditions.size() / 2;
  return Expression::apply(Op::logical_or, {either(conditions.first(half)), either(conditions.subspan(half))});
}

Expression at_most(std::string name, std::int64_t limit) {
  return Expression::apply(Op::less_equal, {Expression::variable(std::move(name)), Expression(limit)});
}

}  // namespace gemmsmith
