// Headings, whole numbers and flags, as people write them in tables and logs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gemmsmith {

/// In lower case, with underscores for spaces and hyphens.
std::string normalised(std::string_view text);

/// A heading without its letter case, spaces and punctuation: "Time (ms)" and "time_ms" both give "timems".
std::string heading_key(std::string_view heading);

/// A whole number from `min` to `max`. "1024.0" is one; "1.000" is refused, since it may mean a thousand.
std::int64_t parse_whole(std::string_view text, std::int64_t min, std::int64_t max);

/// From 1, true or yes, and their opposites.
std::optional<bool> as_flag(std::string_view text);

}  // namespace gemmsmith
