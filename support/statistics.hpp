// Averages of times and of their ratios. `values` must not be empty.
#pragma once

#include <vector>

namespace gemmsmith {

double median(std::vector<double> values);
/// The value that this share of them lies below, interpolated between two neighbours.
double quantile(std::vector<double> values, double share);
double geometric_mean(const std::vector<double>& values);

}  // namespace gemmsmith
