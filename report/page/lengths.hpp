// The part of a report about a workload's ranges.
#pragma once

#include "report/curves.hpp"
#include "report/page/html.hpp"

namespace gemmsmith {

/// For each range, the speed against the length, over a strip with the tree's choice.
Html speed_charts(const Tree& tree, const std::vector<Curve>& curves);

/// At the ends and at the powers of two.
Html total_time_table(const std::vector<CurvePoint>& totals);

}  // namespace gemmsmith
