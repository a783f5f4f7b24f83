// Averages of times and of their ratios. `values` must not be empty.
#pragma once

#include <vector>

namespace gemmsmith {

double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

}  // namespace gemmsmith
