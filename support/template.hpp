// Fills in the fixed text of a generated file.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gemmsmith {

/// Replaces each @key@. The lines from "@if key@" to "@end@" are left out if the value is empty. Values are not
/// searched again, so they may hold anything.
std::string filled_template(std::string_view form, const std::map<std::string_view, std::string>& values);

}  // namespace gemmsmith
