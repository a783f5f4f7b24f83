// Holds a sweep to the values that the user names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/family.hpp"

namespace gemmsmith {

/// By parameter.
using AllowedValues = std::map<std::string, std::vector<std::int64_t>>;

/// Adds "NAME=V,V,...". Throws an InputError.
void add_allowed_values(const std::string& text, AllowedValues& allowed);

/// Each family that has one of the parameters keeps those of the values that it lists. One that lists none of them is
/// removed, and gets a sentence in the result. Throws an InputError for a name or a value that no family has.
std::vector<std::string> keep_to(const AllowedValues& allowed, std::vector<Family>& families);

}  // namespace gemmsmith
