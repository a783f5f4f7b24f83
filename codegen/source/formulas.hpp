// Cost formulas as source code.
#pragma once

#include <string>
#include <vector>

#include "codegen/source/code.hpp"
#include "heuristics/selector/cost_formula.hpp"

namespace gemmsmith {

/// The counts of work that all formulas share, in the order that they are computed.
std::vector<std::string> count_names();
/// Defines them. The first one starts with `lead`.
void write_counts(Code& code, std::string_view lead);

/// A function that takes a counted problem, and offers `choice` at its predicted time.
void write_formula(Code& code, const std::string& function, const std::string& choice, const CostFormula& formula);

}  // namespace gemmsmith
