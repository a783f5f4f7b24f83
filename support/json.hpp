// The one JSON type. It keeps members in order, because people read our files and parameters have an order.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace gemmsmith {

using Json = nlohmann::ordered_json;

/// Throws an InputError with the line and column of a syntax error.
Json parse_json(std::string_view text);

/// On one line unless `indent` is given. Bytes that are not UTF-8, as in some build logs, become U+FFFD.
std::string json_text(const Json& value, int indent = -1);

/// A library exception's message without its "[json.exception...]" prefix.
std::string json_problem(const std::exception& error);

}  // namespace gemmsmith
