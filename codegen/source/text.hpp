// Writes users' text into source code so that it stays text.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace gemmsmith {

/// A string literal, with its quotes. It is also safe inside a // comment.
std::string cpp_literal(std::string_view text);

std::string python_literal(std::string_view text);

/// What may follow // or #, up to the end of a line.
std::string comment_text(std::string_view text);

/// A // comment, with its line break.
std::string cpp_comment(std::string_view text);

/// Whether `name` is an identifier that is neither a keyword nor a common macro.
bool is_usable_in_cpp(std::string_view name);

/// Hands out the identifiers of one C++ scope.
class CppNames {
 public:
  explicit CppNames(std::set<std::string> taken = {}) : taken_(std::move(taken)) {}

  /// `wish` itself if that is usable and free, else something close to it.
  std::string claim(std::string_view wish);

 private:
  std::set<std::string> taken_;
};

}  // namespace gemmsmith
