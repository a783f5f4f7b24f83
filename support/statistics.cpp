#include "support/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace gemmsmith {

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto at = [&](double whole_rank) { return values.at(static_cast<std::size_t>(whole_rank)); };
  return std::lerp(at(std::floor(rank)), at(std::ceil(rank)), rank - std::floor(rank));
}

double geometric_mean(const std::vector<double>& values) {
  double log_sum = 0;
  for (const double value : values) log_sum += std::log(value);
  return std::exp(log_sum / static_cast<double>(values.size()));
}

}  // namespace gemmsmith
