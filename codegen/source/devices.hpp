// The part of a selector that takes a device's name and a data type to a tree.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "codegen/source/trees.hpp"

namespace gemmsmith {

/// Values for a template. Each helper has one that is empty unless the model needs that helper.
std::map<std::string_view, std::string> device_parts(const Model& model, const TreeWriter& trees, Code& code);

}  // namespace gemmsmith
