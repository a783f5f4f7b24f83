#include "support/text.hpp"

#include <fmt/format.h>

#include <cctype>

namespace gemmsmith {

std::string counted(std::size_t count, std::string_view singular, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", count, plural);
  return fmt::format("{} {}{}", count, singular, count == 1 ? "" : "s");
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace gemmsmith
