#include "heuristics/fit/splits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "heuristics/constants.hpp"

namespace gemmsmith {

Splitter::Splitter(const std::vector<Problem>& problems, const std::vector<Feature>& features) : features_(features) {
  for (const Feature& feature : features) {
    std::vector<double> values;
    for (const Problem& problem : problems) values.push_back(round_up_threshold(feature.value(problem)));
    Column& column = columns_.emplace_back(Column{values, {}, {}});
    std::ranges::sort(column.thresholds);
    column.thresholds.erase(std::unique(column.thresholds.begin(), column.thresholds.end()), column.thresholds.end());
    for (const double value : values) {
      column.bins.push_back(
          static_cast<std::uint16_t>(std::ranges::lower_bound(column.thresholds, value) - column.thresholds.begin()));
    }
    const double length = std::min(static_cast<double>(feature.test(1).text().size()) / kFit.most_letters, 1.0);
    for (const double threshold : column.thresholds) {
      const auto digits = static_cast<unsigned>(std::ldexp(threshold, 5 - std::ilogb(threshold)));
      column.complexity.push_back((1 - std::countr_zero(digits) / 5.0 + length) / 2);
    }
  }
}

Expression Splitter::test(const Split& split) const {
  return features_[split.feature].test(columns_[split.feature].thresholds[split.bin]);
}

double Splitter::complexity(const Split& split) const { return columns_[split.feature].complexity[split.bin]; }

Splitter::Histogram Splitter::histogram_of(Members members, const Matrix& values, std::size_t feature) const {
  const std::vector<std::uint16_t>& bins = columns_[feature].bins;
  std::size_t first = bins[members.front()];
  std::size_t last = first;
  for (const std::size_t member : members) {
    first = std::min<std::size_t>(first, bins[member]);
    last = std::max<std::size_t>(last, bins[member]);
  }
  Histogram histogram{first, Matrix(last - first + 1, values.columns()), std::vector<char>(last - first + 1)};
  for (const std::size_t member : first < last ? members : Members()) {
    const std::span<float> sums = histogram.sums[bins[member] - first];
    std::ranges::transform(sums, values[member], sums.begin(), std::plus());
    histogram.is_used[bins[member] - first] = 1;
  }
  return histogram;
}

}  // namespace gemmsmith
