// Small changes to words, which all that we generate needs. None depends on the locale, which an application may have
// set to one where the capital of "i" is not "I".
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

/// The runs of letters and digits, in upper case.
std::vector<std::string> words_of(std::string_view text);

}  // namespace gemmsmith
