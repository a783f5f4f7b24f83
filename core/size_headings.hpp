// How the header of a shapes file is told from its rows, both by its reader and by the drop-in that appends to one.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "support/text.hpp"

namespace gemmsmith {

/// Whether the line has the headings m, n and k, between any of the usual delimiters.
inline bool has_size_headings(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ",;\t");
  return std::ranges::all_of(std::array{"m", "n", "k"}, [&](std::string_view size) {
    return std::ranges::any_of(fields, [&](std::string_view field) {
      return lower_case(std::string(trimmed(field, " \"\xEF\xBB\xBF"))) == size;
    });
  });
}

}  // namespace gemmsmith
