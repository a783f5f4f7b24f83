#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gemmsmith {

std::string counted(std::size_t count, std::string_view singular, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", count, plural);
  return fmt::format("{} {}{}", count, singular, count == 1 ? "" : "s");
}

std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

std::vector<std::string> words_of(std::string_view text) {
  const auto is_in_word = [](char c) { return is_letter(c) || is_digit(c); };
  std::vector<std::string> words;
  for (const auto* start = std::ranges::find_if(text, is_in_word); start != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), is_in_word);
    words.push_back(upper_case({start, end}));
    start = std::find_if(end, text.end(), is_in_word);
  }
  return words;
}

}  // namespace gemmsmith
