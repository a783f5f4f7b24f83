#include "support/template.hpp"

namespace gemmsmith {

std::string filled_template(std::string_view form, const std::map<std::string_view, std::string>& values) {
  std::string_view rest = form;
  std::string text;
  for (std::size_t start = rest.find('@'); start != std::string_view::npos; start = rest.find('@')) {
    const std::size_t end = rest.find('@', start + 1);
    const std::string_view key = rest.substr(start + 1, end - start - 1);
    if (key.starts_with("if ") || key == "end") {
      const bool is_left_out = key != "end" && values.at(key.substr(3)).empty();
      text.append(rest.substr(0, start));
      rest.remove_prefix(rest.find('\n', is_left_out ? rest.find("@end@", end) : end) + 1);
      continue;
    }
    const auto value = values.find(key);
    const bool is_key = value != values.end();  // CSS has the sign too
    text.append(rest.substr(0, start)).append(is_key ? value->second : "@");
    rest.remove_prefix((is_key ? end : start) + 1);
  }
  return text.append(rest);
}

}  // namespace gemmsmith
