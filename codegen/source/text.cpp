#include "codegen/source/text.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "core/expression_text.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " compl concept const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int"
    " long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch "
    "template"
    " this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile"
    " wchar_t while xor xor_eq"
    " std NULL EOF NDEBUG assert errno linux offsetof stderr stdin stdout unix ";

}  // namespace

std::string cpp_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || code > '~') {
      literal += fmt::format("\\{:03o}", code);
      continue;
    }
    if (letter == '"' || letter == '\\' || letter == '?') literal += '\\';  // C++14 still has trigraphs
    literal += letter;
  }
  return literal + '"';
}

std::string python_literal(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string comment_text(std::string_view text) {
  const std::string literal = cpp_literal(text);
  // A last backslash would swallow the next line, also across spaces, so such a text keeps its quotes.
  const bool is_quoted = trimmed(text, " ").ends_with('\\');
  return is_quoted ? literal : literal.substr(1, literal.size() - 2);
}

std::string cpp_comment(std::string_view text) { return fmt::format("// {}\n", comment_text(text)); }

bool is_usable_in_cpp(std::string_view name) {
  // The macros of <cstdint>, which the header includes.
  static const std::regex limits(
      "(U?INT(_LEAST|_FAST|PTR|MAX)?[0-9]*|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MIN|MAX|WIDTH|C)");
  const bool is_limit = name.size() < 20 && std::regex_match(name.begin(), name.end(), limits);
  return is_identifier(name) && !is_limit && !name.starts_with('_') &&
         kReserved.find(fmt::format(" {} ", name)) == std::string_view::npos;
}

std::string CppNames::claim(std::string_view wish) {
  std::string base;
  for (const char letter : wish) {
    if (is_letter(letter) || is_digit(letter)) {
      base += letter;
    } else if (!base.empty() && base.back() != '_') {
      base += '_';
    }
  }
  if (!is_identifier(base)) base.insert(base.begin(), 'x');
  const std::string stem = base.ends_with('_') ? base : base + '_';
  std::string name = is_usable_in_cpp(base) ? base : stem;
  for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}{}", stem, number);
  return name;
}

}  // namespace gemmsmith
