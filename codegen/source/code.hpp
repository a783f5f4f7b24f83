// Statements and expressions in one language.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "codegen/source/syntax.hpp"
#include "support/template.hpp"
#include "support/text.hpp"

namespace gemmsmith {

class Code {
 public:
  Code(const Syntax& syntax, std::string prefix) : syntax_(syntax), prefix_(std::move(prefix)) {}

  [[nodiscard]] const Syntax& syntax() const { return syntax_; }
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  template <typename... Arguments>
  [[nodiscard]] std::string spell(Syntax::Pattern pattern, const Arguments&... arguments) const {
    return fmt::format(fmt::runtime(filled_template(pattern, {{"p", prefix_}, {"P", upper_case(prefix_)}})),
                       arguments...);
  }
  [[nodiscard]] std::string constant(Syntax::Pattern pattern, std::string_view name) const;
  [[nodiscard]] std::string_view truth(bool value) const { return value ? syntax_.yes : syntax_.no; }
  /// An expression on the members of a problem `p`.
  [[nodiscard]] std::string value(const Expression& expression) const;
  [[nodiscard]] std::string condition(const Expression& test) const;
  [[nodiscard]] std::string choose(std::string_view test, std::string_view yes, std::string_view no) const;
  /// Conditions of which one has to hold, or all.
  [[nodiscard]] std::string any_of(const std::vector<std::string>& tests) const;
  [[nodiscard]] std::string all_of(const std::vector<std::string>& tests) const;

  /// Users' text is safe in a `remark`, and in a comment.
  void line(std::string_view text, std::string_view remark = {});
  void comment(std::string_view text);
  /// One for each line of `text`. The last has the remark.
  void statements(std::string_view text, std::string_view remark = {});
  void open(std::string_view head, std::string_view remark = {});
  void open_if(std::string_view test, std::string_view remark = {});
  void close();
  /// With an empty `test`, it always returns.
  void return_if(std::string_view test, std::string_view result, std::string_view remark = {});
  void mark_unused(std::string_view name);
  /// The space that the language has between two definitions.
  void gap();

  /// What has been written since the last call. The next lines are indented `depth` times.
  std::string take(std::size_t depth = 0);

 private:
  const Syntax& syntax_;
  std::string prefix_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace gemmsmith
