#include "support/template.hpp"

namespace gemmsmith {

std::string filled_template(std::string_view form, const std::map<std::string_view, std::string>& values) {
  std::string_view rest = form;
  std::string text;
  for (std::size_t start = rest.find('@'); start != std::string_view::npos; start = rest.find('@')) {
    const std::size_t end = rest.find('@', start + 1);
    const auto value = values.find(rest.substr(start + 1, end - start - 1));
    const bool is_key = value != values.end();  // CSS has the sign too
    text.append(rest.substr(0, start)).append(is_key ? value->second : "@");
    rest.remove_prefix((is_key ? end : start) + 1);
  }
  return text.append(rest);
}

}  // namespace gemmsmith
