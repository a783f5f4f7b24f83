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

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string quoted_list(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kMostNamed); ++i) {
    text += fmt::format("{}'{:.40}'", i > 0 ? ", " : "", names[i]);
  }
  return names.size() > kMostNamed ? fmt::format("{} and {} more", text, names.size() - kMostNamed) : text;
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

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace gemmsmith
