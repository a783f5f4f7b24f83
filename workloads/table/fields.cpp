#include "workloads/table/fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {

std::string normalised(std::string_view text) {
  std::string word = lower_case(std::string(text));
  std::ranges::replace_if(
      word, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return word;
}

std::string heading_key(std::string_view heading) {
  std::string key = normalised(heading);
  std::erase_if(key, [](char letter) { return std::string_view("_()[]").find(letter) != std::string_view::npos; });
  return key;
}

std::int64_t parse_whole(std::string_view text, std::int64_t min, std::int64_t max) {
  if (text.empty()) throw InputError("a number is missing");
  std::string number(text.substr(text.starts_with('+') ? 1 : 0));
  std::replace(number.begin(), number.end(), ',', '.');
  const std::size_t point = number.find('.');
  const bool is_group = number.size() == 3 && number[0] == '0' && point == std::string::npos;  // as in 1,024
  if (is_group || (point <= 3 && number.size() == point + 4)) {
    throw InputError("'{}' may come from a thousands separator; write digits only", text);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  const bool is_whole = error == std::errc() && end == number.data() + number.size() && value == std::floor(value);
  if (!is_whole || value < static_cast<double>(min) || value > static_cast<double>(max)) {
    throw InputError("'{:.40}' is not a whole number from {} to {}", text, min, max);
  }
  return static_cast<std::int64_t>(value);
}

std::optional<bool> as_flag(std::string_view text) {
  const std::string word = normalised(text);
  if (word == "1" || word == "1.0" || word == "1,0" || word == "true" || word == "yes" || word == "y") return true;
  if (word == "0" || word == "0.0" || word == "0,0" || word == "false" || word == "no" || word == "n") return false;
  return std::nullopt;
}

}  // namespace gemmsmith
