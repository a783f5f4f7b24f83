// Cost formulas as C++14.
#pragma once

#include <string>

#include "heuristics/selector/cost_formula.hpp"

namespace gemmsmith {

/// What all formulas of a header share: `counted`, `Work`, `Fastest` and some small functions.
std::string cpp_cost_helpers();

/// A function of that name, from a counted problem to its time.
std::string cpp_cost_function(const std::string& name, const CostFormula& formula);

}  // namespace gemmsmith
