// Checked integer expressions in C syntax. One expression can prune the search, size a launch, be stored in a model
// and be printed into a header, which is why those four never disagree.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith {

using Scope = std::map<std::string, std::int64_t, std::less<>>;

enum class Op {
  constant,
  name,
  logical_not,
  multiply,
  divide,
  remainder,
  add,
  subtract,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  choose,
};

/// How C writes and binds a binary operator; a higher precedence binds tighter.
struct BinaryOperator {
  Op op;
  std::string_view symbol;
  int precedence;
};

/// Longer symbols come before their prefixes.
const std::vector<BinaryOperator>& binary_operators();

/// An immutable tree, cheap to copy. Constant parts are folded as it is built.
class Expression {
 public:
  static constexpr int kMaxDepth = 64;
  static constexpr int kMaxNodes = 4096;

  explicit Expression(std::int64_t constant = 0);
  static Expression variable(std::string name);
  static Expression apply(Op op, std::vector<Expression> operands);

  /// Nothing if the arithmetic overflows or divides by zero. Every name that is reached must be in `scope`.
  [[nodiscard]] std::optional<std::int64_t> evaluate(const Scope& scope) const;
  /// A condition that cannot be computed does not hold.
  [[nodiscard]] bool holds(const Scope& scope) const { return evaluate(scope).value_or(0) != 0; }
  /// Replaces the names that `scope` knows, and leaves the others.
  [[nodiscard]] Expression substitute(const Scope& scope) const;

  [[nodiscard]] std::optional<std::int64_t> constant() const;
  [[nodiscard]] std::set<std::string> names() const;
  /// The operations that it is made of, `constant` and `name` among them.
  [[nodiscard]] std::set<Op> ops() const;
  [[nodiscard]] Expression renamed(const std::function<std::string(const std::string&)>& rename) const;

  /// Text that `parse_expression` reads back, and that is also C++.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] Op op() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const std::vector<Expression>& operands() const;

 private:
  struct Node;
  explicit Expression(Node node);
  std::shared_ptr<const Node> node_;
};

/// Both conditions, with `left` tested first.
Expression both(const Expression& left, const Expression& right);

/// At least one of them. Many make a shallow tree.
Expression either(std::span<const Expression> conditions);

/// `name <= limit`.
Expression at_most(std::string name, std::int64_t limit);

/// `name OP limit`, as a comparison of one name with a number is written.
struct NameAndLimit {
  std::string name;
  std::int64_t limit;
};
/// Nothing unless `test` is such a comparison by `op`.
std::optional<NameAndLimit> as_comparison(const Expression& test, Op op);

/// Whether `op` yields only 0 or 1.
constexpr bool is_condition(Op op) { return op == Op::logical_not || (op >= Op::less && op <= Op::logical_or); }

/// One arithmetic or comparison step; nothing on overflow or division by zero.
std::optional<std::int64_t> compute(Op op, std::int64_t left, std::int64_t right);

}  // namespace gemmsmith
