// Markup that can only be made from escaped text, so that a name or a label never becomes part of the page's code.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gemmsmith {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

Html escaped(std::string_view text);

/// Like `fmt::format`, but all arguments other than numbers and Html are escaped.
template <typename... Args>
Html html(std::string_view format, const Args&... args) {
  [[maybe_unused]] const auto safe = []<typename T>(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, Html>) {
      return std::string_view(value.markup);
    } else {
      return escaped(value).markup;
    }
  };
  return {fmt::format(fmt::runtime(format), safe(args)...)};
}

using HtmlRow = std::vector<Html>;

/// `alignment` has '<' or '>' for each column.
Html html_table(const std::vector<std::string>& headings, const std::vector<HtmlRow>& rows, std::string_view alignment);

}  // namespace gemmsmith
