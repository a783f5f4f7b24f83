// What a tree was fitted on and how well it does, in words: for the terminal and for the header's comments.
#pragma once

#include <string>
#include <vector>

#include "heuristics/model/model.hpp"

namespace gemmsmith {

/// Lines without the device's name, which the caller quotes as it needs.
std::vector<std::string> summary_lines(const Selector& selector);

}  // namespace gemmsmith
