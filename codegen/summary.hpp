// What a tree was fitted on and how well it does, in words: for the terminal and for the header's comments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heuristics/selector/model.hpp"

namespace gemmsmith {

/// Lines without the device's name, which the caller quotes as it needs.
std::vector<std::string> summary_lines(const TunedTree& selector);

/// What a reader should know before trusting the cross-validated score, if anything.
std::optional<std::string> cross_validation_caveat(const Evidence& evidence);

/// What a limit on packings costs, if there was one.
std::optional<std::string> packing_line(const Evidence& evidence);

}  // namespace gemmsmith
