// On which problems a tuning has shown a configuration to be right.
#pragma once

#include "heuristics/timings/table.hpp"
#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

/// A condition on the flags and the batches, which holds where they are as on some shape that has a time in `cells`,
/// and for all problems with `checked` transposes. It leaves out what `guard` asks anyway.
Expression verified_problems(const std::vector<Shape>& shapes, const std::vector<Cell>& cells,
                             const TransposeSet& checked, const Expression& guard);

}  // namespace gemmsmith
