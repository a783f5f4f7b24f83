// Small helpers for text. None depends on the locale, which an application may have set to one where the capital of "i"
// is not "I".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith {

/// "1 shape", "2 shapes".
std::string counted(std::size_t count, std::string_view singular, std::string_view plural = "");

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string lower_case(std::string text);
std::string upper_case(std::string text);

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t");
/// The parts between any of the separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// "'a', 'b' and 3 more", for a message that names users' words.
std::string quoted_list(const std::vector<std::string>& names);

/// The runs of letters and digits, in upper case.
std::vector<std::string> words_of(std::string_view text);

/// Such as "97.5%" for 0.975.
std::string percent(double share);

}  // namespace gemmsmith
