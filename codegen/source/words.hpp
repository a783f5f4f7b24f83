// Says in words what a test of a tree means.
#pragma once

#include <string>

#include "core/expression.hpp"

namespace gemmsmith {

/// Such as "C has at most 132 tiles of 64 x 64". Empty for a test that speaks for itself, and for one that no fit
/// makes.
std::string test_in_words(const Expression& test);

}  // namespace gemmsmith
