// A set of the four ways in which A and B can be transposed.
#pragma once

#include <bitset>
#include <string>
#include <string_view>

#include "gemmsmith/problem.hpp"

namespace gemmsmith {

/// By `place_of_transposes`.
using TransposeSet = std::bitset<4>;

constexpr std::size_t place_of_transposes(const Problem& problem) {
  return (problem.trans_a ? 2U : 0U) + (problem.trans_b ? 1U : 0U);
}

/// As in BLAS, with A's letter first: "NN NT", or "none".
std::string text_of(const TransposeSet& set);
/// Throws an InputError.
TransposeSet parse_transposes(std::string_view text);

}  // namespace gemmsmith
