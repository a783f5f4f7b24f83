#include "report/page/html.hpp"

namespace gemmsmith {

Html escaped(std::string_view text) {
  Html result;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      result.markup += fmt::format("&#{};", int{letter});
    } else {
      result.markup += letter;
    }
  }
  return result;
}

Html html_table(const std::vector<std::string>& headings, const std::vector<HtmlRow>& rows,
                std::string_view alignment) {
  const auto cell = [&](const char* tag, std::size_t column, const Html& content) {
    return html(alignment[column] == '>' ? "<{0} class=\"number\">{1}</{0}>" : "<{0}>{1}</{0}>", tag, content);
  };
  Html head;
  for (std::size_t i = 0; i < headings.size(); ++i) head += cell("th", i, escaped(headings[i]));
  Html body;
  for (const HtmlRow& row : rows) {
    Html cells;
    for (std::size_t i = 0; i < row.size(); ++i) cells += cell("td", i, row[i]);
    body += html("<tr>{}</tr>\n", cells);
  }
  return html("<div class=\"scroll\"><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n", head, body);
}

}  // namespace gemmsmith
