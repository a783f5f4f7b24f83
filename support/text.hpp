// Small changes to words, which all that we generate needs.
#pragma once

#include <string>
#include <string_view>

namespace gemmsmith {

/// "1 shape", "2 shapes".
std::string counted(std::size_t count, std::string_view singular, std::string_view plural = "");

std::string lower_case(std::string text);

}  // namespace gemmsmith
