// Charts of time against m: each configuration's formula as a curve, and its timings as points.
#pragma once

#include <vector>

#include "report/assessment.hpp"
#include "report/page/html.hpp"

namespace gemmsmith {

/// One for each of the few problems that were timed with the most different numbers of rows.
Html prediction_charts(const Tree& tree, const std::vector<ShapeResult>& shapes);

}  // namespace gemmsmith
